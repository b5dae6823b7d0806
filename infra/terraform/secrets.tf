# All of this is in the state file. Keep that in an encrypted backend.

locals {
  node_ids = [for number in range(var.counts.nodes) : "node-${number}"]
  # By name, since a host's address is not known until after its settings are. Certificates are pinned,
  # so nothing rests on the honesty of DNS.
  private_names = { for id in concat(["kms"], local.node_ids) : id => "${id}.internal.${var.hostname}" }
}

resource "random_password" "secret" {
  for_each = toset(["signing", "kms_token", "kms_passphrase", "metrics_token"])
  length   = 48
  special  = false
}

resource "tls_private_key" "host" {
  for_each    = local.private_names
  algorithm   = "ECDSA"
  ecdsa_curve = "P256"
}

resource "tls_self_signed_cert" "host" {
  for_each              = local.private_names
  private_key_pem       = tls_private_key.host[each.key].private_key_pem
  dns_names             = [each.value]
  validity_period_hours = 24 * 365 * 20
  allowed_uses          = ["digital_signature", "server_auth"]

  subject {
    common_name = each.key
  }
}

data "external" "identity" {
  for_each = local.private_names
  program  = ["python3", "${path.module}/identity.py"]

  query = {
    certificate = tls_self_signed_cert.host[each.key].cert_pem
    command     = var.cellwright_command
    secret      = random_password.secret["signing"].result
    node = each.key == "kms" ? "" : jsonencode(compact([
      each.key,
      "--endpoint=https://${each.value}:8701",
      "--region=${var.region}",
      "--warm=${var.warm}",
      var.node_capacity == null ? "" : "--capacity=${var.node_capacity}",
    ]))
  }
}
