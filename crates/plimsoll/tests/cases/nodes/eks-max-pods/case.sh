# An m8i.large has 3 interfaces of 20 addresses, so it takes 3 x 19 + 2 = 59 pods, and 50 small pods need one node.
# Source: awslabs/amazon-eks-ami, nodeadm/internal/kubelet/instance-info.jsonl and eni_max_pods.go.
ask fit . | holds '.pools[0] | (.allocatable.pods | q) == 59 and .nodes == 1'
