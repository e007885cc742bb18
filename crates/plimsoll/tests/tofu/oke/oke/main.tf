# The shape of the OKE module: a counted submodule, with one resource that ignores the size and one that does not.
variable "worker_pools" { type = any }
variable "team" { type = string }

module "workers" {
  count  = 1
  source = "./workers"
  pools  = var.worker_pools
  team   = var.team
}

output "ids" { value = module.workers[0].ids }
