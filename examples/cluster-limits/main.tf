module "gke" {
  source  = "terraform-google-modules/kubernetes-engine/google"
  version = "~> 44.0"

  project_id        = "demo-project"
  name              = "prod"
  region            = "europe-west1"
  zones             = ["europe-west1-b", "europe-west1-c"]
  network           = "default"
  subnetwork        = "default"
  ip_range_pods     = "pods"
  ip_range_services = "services"

  cluster_autoscaling = {
    enabled             = true
    autoscaling_profile = "OPTIMIZE_UTILIZATION"
    gpu_resources       = []
    auto_repair         = true
    auto_upgrade        = true
  }

  node_pools = [
    { name = "system", machine_type = "e2-standard-4", autoscaling = false, node_count = 1 },
    { name = "web", machine_type = "e2-standard-8", min_count = 1, max_count = 10 },
  ]
}
