# The shape of the EKS module: each group is an instance of one submodule, so they all share one resource block.
variable "cluster" { type = string }
variable "eks_managed_node_groups" { type = any }

module "group" {
  source   = "./group"
  for_each = var.eks_managed_node_groups
  cluster  = var.cluster
  name     = each.key
  sizes    = each.value
}
