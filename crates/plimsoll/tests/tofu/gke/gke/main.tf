# The shape of the GKE module: optional bounds, which are sent to the provider even when they are null.
variable "cluster_autoscaling" {
  type = object({
    enabled             = bool
    autoscaling_profile = string
    auto_repair         = bool
    auto_upgrade        = bool
    min_cpu_cores       = optional(number)
    max_cpu_cores       = optional(number)
    min_memory_gb       = optional(number)
    max_memory_gb       = optional(number)
    gpu_resources       = list(object({ resource_type = string, minimum = number, maximum = number }))
  })
}
variable "node_pools" {
  type    = list(map(any))
  default = []
}
variable "node_pools_labels" {
  type    = map(map(string))
  default = {}
}
variable "node_pools_taints" {
  type    = map(list(object({ key = string, value = string, effect = string })))
  default = {}
}

locals {
  scaling = var.cluster_autoscaling
  limits = concat(local.scaling.gpu_resources, [
    { resource_type = "cpu", minimum = local.scaling.min_cpu_cores, maximum = local.scaling.max_cpu_cores },
    { resource_type = "memory", minimum = local.scaling.min_memory_gb, maximum = local.scaling.max_memory_gb },
  ])
}

resource "google_container_cluster" "this" {
  name               = "demo"
  location           = "europe-west1"
  initial_node_count = 1

  cluster_autoscaling {
    enabled             = local.scaling.enabled
    autoscaling_profile = local.scaling.autoscaling_profile
    dynamic "resource_limits" {
      for_each = local.scaling.enabled ? local.limits : []
      content {
        resource_type = resource_limits.value.resource_type
        minimum       = resource_limits.value.minimum
        maximum       = resource_limits.value.maximum
      }
    }
  }
}

resource "google_container_node_pool" "these" {
  for_each       = { for pool in var.node_pools : pool.name => pool }
  name           = each.key
  cluster        = google_container_cluster.this.name
  node_locations = try(split(",", each.value.node_locations), null)
  node_count     = each.value.autoscaling ? null : each.value.node_count

  dynamic "autoscaling" {
    for_each = each.value.autoscaling ? [each.value] : []
    content {
      total_min_node_count = autoscaling.value.total_min_count
      total_max_node_count = autoscaling.value.total_max_count
    }
  }

  node_config {
    machine_type = each.value.machine_type
    labels       = lookup(var.node_pools_labels, each.key, {})
    dynamic "taint" {
      for_each = lookup(var.node_pools_taints, each.key, [])
      content {
        key    = taint.value.key
        value  = taint.value.value
        effect = taint.value.effect
      }
    }
  }
}
