locals {
  image = "debian-13-x64"

  # These hold no state, and any of them can be replaced at any time.
  stateless = merge([
    for role, count in { api = var.counts.replicas, jobs = var.counts.jobs, tunnel = var.counts.tunnels } :
    { for number in range(count) : "${role}-${number}" => role }
  ]...)
}

module "hosts" {
  source = "./modules/hosts"

  release      = var.release
  public_url   = "https://${var.hostname}"
  balancer_ip  = digitalocean_loadbalancer.api.ip
  tunnel_token = data.cloudflare_zero_trust_tunnel_cloudflared_token.main.token

  plane = {
    database_url  = digitalocean_database_connection_pool.plane.private_uri
    redis_url     = digitalocean_database_cluster.valkey.private_uri
    secret        = random_password.secret["signing"].result
    metrics_token = random_password.secret["metrics_token"].result
    settings      = var.plane_settings
  }

  r2 = merge(var.r2_token, {
    endpoint = "https://${var.cloudflare_account_id}.r2.cloudflarestorage.com"
    bucket   = cloudflare_r2_bucket.objects.name
  })

  kms = {
    url         = "https://${local.private_names.kms}:8702"
    token       = random_password.secret["kms_token"].result
    passphrase  = random_password.secret["kms_passphrase"].result
    fingerprint = data.external.identity["kms"].result.fingerprint
    certificate = tls_self_signed_cert.host["kms"].cert_pem
    private_key = tls_private_key.host["kms"].private_key_pem
    device      = "/dev/disk/by-id/scsi-0DO_Volume_${digitalocean_volume.keyring.name}"
  }

  node_settings = var.node_settings
  nodes = { for id in local.node_ids : id => {
    credential  = sensitive(data.external.identity[id].result.credential)
    certificate = tls_self_signed_cert.host[id].cert_pem
    private_key = tls_private_key.host[id].private_key_pem
  } }
}

resource "digitalocean_droplet" "stateless" {
  for_each  = local.stateless
  name      = "${var.name}-${each.key}"
  image     = local.image
  size      = var.sizes[each.value]
  region    = var.region
  vpc_uuid  = digitalocean_vpc.main.id
  ssh_keys  = var.ssh_key_ids
  tags      = [digitalocean_tag.role[each.value].name]
  user_data = module.hosts.cloud_init[each.value]

  # A new host takes minutes to install, and Terraform would end the old one at once. Upgrade in place instead.
  lifecycle {
    ignore_changes = [user_data, image]
  }

  depends_on = [digitalocean_firewall.role, digitalocean_database_firewall.plane_only]
}

resource "digitalocean_droplet" "pinned" {
  for_each   = local.private_names
  name       = "${var.name}-${each.key}"
  image      = local.image
  size       = each.key == "kms" ? var.sizes.kms : var.sizes.node
  region     = var.region
  vpc_uuid   = digitalocean_vpc.main.id
  ssh_keys   = var.ssh_key_ids
  tags       = [digitalocean_tag.role[each.key == "kms" ? "kms" : "node"].name]
  volume_ids = each.key == "kms" ? [digitalocean_volume.keyring.id] : []
  user_data  = module.hosts.cloud_init[each.key]

  # Replacing a node ends its sessions, so that happens only when the operator asks with -replace.
  lifecycle {
    ignore_changes = [user_data, image]
  }

  depends_on = [digitalocean_firewall.role]
}
