# GKE's max_node_count is per zone, so 3 in three zones leaves room for 6 nodes when one is gone. Its total_max_node_count
# of 9 may all go to the other two. Each node holds one of the 8 pods. Source:
# https://cloud.google.com/kubernetes-engine/docs/concepts/cluster-autoscaler.
ask fit web.yaml -r per-zone | holds '.fits'
ask fit web.yaml -r per-zone --scenario zone-loss | holds '.fits == false and .unplaced[0].pods == 2'
ask fit web.yaml -r total --scenario zone-loss | holds '.fits and .pools[0].nodes == 8'
