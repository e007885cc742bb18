variable "cluster" { type = string }
variable "name" { type = string }
variable "sizes" { type = any }

resource "aws_eks_node_group" "this" {
  count           = 1
  cluster_name    = var.cluster
  node_group_name = var.name
  node_role_arn   = "arn:aws:iam::123456789012:role/demo"
  subnet_ids      = ["subnet-0a1", "subnet-0b2"]

  scaling_config {
    min_size     = var.sizes.min_size
    max_size     = var.sizes.max_size
    desired_size = var.sizes.desired_size
  }

  # moto reports this for every group.
  remote_access {
    ec2_ssh_key = "eksKeypair"
  }

  lifecycle {
    ignore_changes = [scaling_config[0].desired_size]
  }
}
