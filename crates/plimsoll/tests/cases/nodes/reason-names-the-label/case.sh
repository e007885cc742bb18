# Of the labels that a node affinity asks for, the reason names the one that no node can have.
ask fit all.yaml --region us-east-1 | holds '.unplaced[0].reason == "NodePool default allows no node with the label kubernetes.io/arch=arm64"'
