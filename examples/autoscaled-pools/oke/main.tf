module "oke" {
  source  = "oracle-terraform-modules/oke/oci"
  version = "~> 5.4"

  providers      = { oci.home = oci }
  compartment_id = var.compartment_id

  worker_pools = {
    system = {
      size             = 3
      allow_autoscaler = true
    }
    web = {
      size      = 2
      autoscale = true
      min_size  = 1
      max_size  = 10
    }
  }
}

variable "compartment_id" {
  type = string
}
