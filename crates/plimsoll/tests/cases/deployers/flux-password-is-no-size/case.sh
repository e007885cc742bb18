# A password decides no size, even if its name has "replica" in it. An unknown number of replicas does.
# Needs: kubectl
mkdir cluster app
cat >cluster/sync.yaml <<'END'
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: app, namespace: flux-system}
spec:
  path: ./app
  sourceRef: {kind: GitRepository, name: flux-system}
  postBuild: {substituteFrom: [{kind: Secret, name: absent}]}
END
cat >app/settings.yaml <<'END'
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data:
  login: ${replication_password}
  readers: ${read_replicas}
---
apiVersion: example.com/v1
kind: Login
metadata: {name: db}
spec:
  replication:
    password: ${other}
END
echo '{apiVersion: plimsoll.dev/v1, kind: Project, spec: {environments: [{name: a, sources: [flux: cluster]}]}}' >plimsoll.yaml
ask check | holds '[.findings[].message | select(startswith("the variable")) | split(" ")[2]] == ["read_replicas"]'
