resource "aws_eks_node_group" "web" {
  cluster_name    = "demo"
  node_group_name = "web"
  node_role_arn   = var.node_role_arn
  subnet_ids      = var.subnet_ids
  instance_types  = ["m6i.large"]

  scaling_config {
    min_size     = 1
    max_size     = 10
    desired_size = 2
  }
}

variable "node_role_arn" {
  type = string
}

variable "subnet_ids" {
  type = list(string)
}
