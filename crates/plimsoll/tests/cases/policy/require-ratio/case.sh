# A `max` ratio under Require fails a limit of more than twice its request, and passes one of exactly twice. `render`
# lowers the limit and leaves the request.
ask check app.yaml -r rule.yaml | holds '([.findings[] | select(.code == "breaks-rule" and .severity == "error") | .object.name] | unique) == ["loose"]'
plimsoll render app.yaml -r rule.yaml | ask show - | holds '[.workloads[] | [.requests.memory, .limits.memory]] == [["256Mi", "512Mi"], ["1Gi", "2Gi"]]'
