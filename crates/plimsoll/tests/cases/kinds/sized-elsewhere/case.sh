# These objects hold pods whose sizes or counts are partly elsewhere, so each is counted or named as unread.
# An InferenceService runs `minReplicas` pods (kserve/kserve). A running VirtualMachine has one, with
# its guest's memory and more (kubevirt/kubevirt, pkg/virt-controller/services/renderresources.go). A TaskRun has one,
# which requests the sum of its steps (tektoncd/pipeline, docs/compute-resources.md).
named() { echo "any(.unread[]?; .what | contains(\"$1\"))"; }
ask show model.yaml | holds "$(named fraud) or (.totals | .pods == 3 and .requests.cpu == \"6\")"
ask show machine.yaml | holds "$(named desktop) or (.totals.requests.memory // 0 | q) > (\"16Gi\" | q)"
ask show task.yaml | holds "$(named release) or (.totals | .pods == 1 and .requests.cpu == \"3\")"
