variable "replicas" {}

resource "aws_iam_role" "jobs" {}

resource "helm_release" "web" {
  name  = "web"
  chart = "../chart"
  values = [yamlencode({
    resources = {
      requests = { cpu = "400m" }
      limits   = { cpu = "200m" }
    }
  })]
  set = [{ name = "replicas", value = var.replicas }]
}

resource "helm_release" "jobs" {
  name   = "jobs"
  chart  = "../chart"
  values = [file("${path.module}/jobs.yaml")]
  set    = [{ name = "role", value = aws_iam_role.jobs.arn }]
}

resource "kubernetes_pod_v1" "tool" {
  metadata {
    name = "tool"
  }
  spec {
    container {
      name  = "tool"
      image = "tool"
      resources {
        requests = { cpu = "50m", memory = "64Mi" }
      }
    }
  }
}
