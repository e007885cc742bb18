# Under `mode: Require`, `default` requires a value: `check` fails for the workload that lacks it and not for the one
# that has it, and `render` mends it. The same rule under Enforce fails nothing.
ask check app.yaml -r rule.yaml | holds '([.findings[] | select(.code == "breaks-rule" and .severity == "error") | .object.name] | unique) == ["bare"]'
exits 1 plimsoll check app.yaml -r rule.yaml
sed s/Require/Enforce/ rule.yaml >enforce.yaml
exits 0 plimsoll check app.yaml -r enforce.yaml
plimsoll render app.yaml -r rule.yaml --write
ask show app.yaml | holds '[.workloads[].limits.memory] == ["256Mi", "1Gi"]'
exits 0 plimsoll check app.yaml -r rule.yaml
