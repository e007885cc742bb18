# Flux's objects need a source, and a kustomization's patches need objects. Without those they deploy nothing.
put() { mkdir -p "$(dirname "$1")" && cat >"$1"; }
put prod/web.yaml <<'END'
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec: {template: {spec: {containers: [{name: app, image: app}]}}}
END
release='{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: db}, spec: {values: {replicas: 2}}}'
put staging/db.yaml <<<"$release"
put qa/db.yaml <<<"$release"
put qa/kustomization.yaml <<<'patches: [path: db.yaml]'
put dev/apps.yaml <<<'{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: apps}, spec: {suspend: true}}'
put kustomization.yaml <<<'resources: []'
plimsoll init
for folder in dev qa staging; do grep -qx "#   $folder: it has only patches" plimsoll.yaml; done
grep -qx '#   kustomization.yaml: it has no pods and no nodes' plimsoll.yaml
ask check | holds '[.environments[].name] == ["prod"] and .complete'
