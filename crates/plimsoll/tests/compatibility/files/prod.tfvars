cluster_autoscaling = {
  enabled       = true
  min_cpu_cores = 4
}
