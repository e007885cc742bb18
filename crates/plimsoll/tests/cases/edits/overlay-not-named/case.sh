# An overlay that shares the base is not changed, although the PATH or the Project leaves it out.
commit
plimsoll render --build prod --set requests.cpu=750m --write
test "$(git status --porcelain)" = " M prod/kustomization.yaml"
kustomize build prod | ask show - | holds '.workloads[0].requests.cpu == "750m"'
git checkout -q .
plimsoll render project.yaml --set requests.cpu=750m --write
test "$(git status --porcelain)" = " M prod/kustomization.yaml"
