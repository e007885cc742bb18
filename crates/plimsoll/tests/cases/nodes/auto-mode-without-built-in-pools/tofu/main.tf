provider "aws" {
  region = "eu-west-1"
}
resource "aws_eks_cluster" "main" {
  name = "shop"
  compute_config {
    enabled    = true
    node_pools = []
  }
}
