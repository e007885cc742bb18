# Every g2 machine comes with L4 GPUs: one on g2-standard-12, so three pods of one GPU need three nodes. GKE labels them
# cloud.google.com/gke-accelerator=nvidia-l4. Source: https://cloud.google.com/kubernetes-engine/docs/how-to/gpus.
ask fit . | holds '.fits and (.pools[0] | .nodes == 3 and (.allocatable["nvidia.com/gpu"] | q) == 3)'
