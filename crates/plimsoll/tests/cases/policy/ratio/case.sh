# A limit may be a multiple of its request, rounded up to a millicore or a Mi: 1.5 × 333m is 500m, 1.5 × 101Mi is 152Mi,
# and 1.5 × 100M is 144Mi. With no request it does nothing. A second run changes nothing.
plimsoll render app.yaml -r rule.yaml --write
ask show app.yaml | holds '[.workloads[].containers[0].limits] == [{cpu: "500m", memory: "152Mi"}, {memory: "144Mi"}]'
exits 0 plimsoll plan app.yaml -r rule.yaml --exit-code
