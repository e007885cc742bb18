provider "aws" {
  region                      = "us-east-1"
  max_retries                 = 1
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true
}

variable "system_size" { default = 3 }
variable "web_min" { default = 1 }

resource "aws_eks_cluster" "demo" {
  name     = "demo"
  role_arn = "arn:aws:iam::123456789012:role/demo"
  vpc_config {
    subnet_ids = ["subnet-0a1", "subnet-0b2"]
  }
  lifecycle {
    ignore_changes = all
  }
}

module "eks" {
  source  = "./eks"
  cluster = aws_eks_cluster.demo.name
  eks_managed_node_groups = {
    system = { min_size = 1, max_size = 5, desired_size = var.system_size }
    web    = { min_size = var.web_min, max_size = 10, desired_size = 2 }
  }
}
