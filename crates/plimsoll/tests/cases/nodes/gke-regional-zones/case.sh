# A pool of a regional cluster that names no zones is in three, and node_count is per zone. So there are three nodes, and
# three pods that must be in different zones fit. Source:
# https://cloud.google.com/kubernetes-engine/docs/concepts/regional-clusters.
ask fit db.yaml -r main.tf | holds '.fits and .pools[0].nodes == 3 and .pools[0].max == 3'
