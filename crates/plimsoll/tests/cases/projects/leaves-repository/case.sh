# No path or link in the repository reads a file outside it, whether it is in the Project, a kustomization, an Application
# or a chart.
cd repo
ln -s ../../../outside.yaml web/templates/link.yaml
commit && git remote add origin https://git.invalid/acme/platform.git
ask show --offline | holds '[.workloads[].object.name] == ["api"] and (.unread | length) == 6
  and all(.unread[]; .reason | contains("leaves the repository"))'
