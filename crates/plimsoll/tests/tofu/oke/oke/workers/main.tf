terraform {
  required_providers {
    oci = { source = "oracle/oci" }
  }
}

variable "pools" { type = any }
variable "team" { type = string }

resource "oci_containerengine_node_pool" "tfscaled_workers" {
  for_each       = { for name, pool in var.pools : name => pool if !try(pool.ignore_initial_pool_size, false) }
  name           = each.key
  cluster_id     = "demo"
  compartment_id = "demo"
  node_shape     = "VM.Standard.E4.Flex"
  freeform_tags  = { team = var.team }

  node_config_details {
    size = each.value.size # nodes
    dynamic "placement_configs" {
      for_each = ["AD-1"]
      content {
        availability_domain = placement_configs.value
        subnet_id           = "subnet"
      }
    }
  }

  lifecycle {
    ignore_changes = [name]
  }
}

resource "oci_containerengine_node_pool" "autoscaled_workers" {
  for_each       = { for name, pool in var.pools : name => pool if try(pool.ignore_initial_pool_size, false) }
  name           = each.key
  cluster_id     = "demo"
  compartment_id = "demo"
  node_shape     = "VM.Standard.E4.Flex"
  freeform_tags  = { team = var.team }

  node_config_details {
    size = each.value.size # nodes
    dynamic "placement_configs" {
      for_each = ["AD-1"]
      content {
        availability_domain = placement_configs.value
        subnet_id           = "subnet"
      }
    }
  }

  lifecycle {
    ignore_changes = [name, node_config_details[0].size]
  }
}

output "ids" {
  value = {
    for name, pool in merge(oci_containerengine_node_pool.tfscaled_workers, oci_containerengine_node_pool.autoscaled_workers) :
    name => pool.id
  }
}
