# The node group's machine is in a launch template that is not here, so a ClusterCapacity gives it, as the unknown-machine
# help advises. The group keeps its maximum of 2 and its taint. Each node holds one of these pods.
ask fit tolerant.yaml -r main.tf -r capacity.yaml | holds '.fits == false and .pools[0].max == 2 and .unplaced[0].pods == 3'
ask fit plain.yaml -r main.tf -r capacity.yaml | holds '.fits == false and .unplaced[0].pods == 1'
