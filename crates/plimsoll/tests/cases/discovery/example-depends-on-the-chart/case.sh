# Needs: helm
# An example or a test that depends on a chart does not deploy it, so the chart is still a root. Go's `vendor` is none.
pod='{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {template: {spec: {containers: [{name: app}]}}}}'
chart() { # FOLDER DEPENDENCIES
  mkdir -p "$1/templates"
  echo "{apiVersion: v2, name: ${1##*/}, version: 1.0.0, dependencies: [${2-}]}" >"$1/Chart.yaml"
  echo "$pod" >"$1/templates/web.yaml"
}
chart charts/api
chart charts/shop
chart charts/worker
chart examples/published '{name: shop, version: 1.0.0, repository: "https://charts.invalid"}'
chart tests/local '{name: api, version: 1.0.0, repository: "file://../../charts/api"}'
mkdir -p vendor/k8s.io/api
echo "$pod" >vendor/k8s.io/api/deployment.yaml

plimsoll init --offline
ask show --offline | holds '[.environments[].name | split("/") | last] == ["api", "shop", "worker"]'
