# Firewalls go by tag, so a new host is covered from its first moment.

locals {
  roles    = toset(["api", "jobs", "kms", "node", "tunnel"])
  plane    = [digitalocean_tag.role["api"].name, digitalocean_tag.role["jobs"].name]
  anywhere = ["0.0.0.0/0", "::/0"]

  # The one port that each role listens on, and who may reach it. The load balancer keeps the caller's address.
  service = {
    api  = { port = "8700", from = [digitalocean_tag.role["tunnel"].name, digitalocean_tag.role["jobs"].name] }
    node = { port = "8701", from = local.plane }
    kms  = { port = "8702", from = local.plane }
  }
}

resource "digitalocean_vpc" "main" {
  name   = var.name
  region = var.region
}

resource "digitalocean_tag" "role" {
  for_each = local.roles
  name     = "${var.name}-${each.key}"
}

resource "digitalocean_firewall" "role" {
  for_each = local.roles
  name     = "${var.name}-${each.key}"
  tags     = [digitalocean_tag.role[each.key].name]

  inbound_rule {
    protocol         = "tcp"
    port_range       = "22"
    source_tags      = [digitalocean_tag.role["jobs"].name]
    source_addresses = each.key == "jobs" ? var.admin_cidrs : []
  }

  dynamic "inbound_rule" {
    for_each = contains(keys(local.service), each.key) ? [local.service[each.key]] : []
    content {
      protocol                  = "tcp"
      port_range                = inbound_rule.value.port
      source_tags               = inbound_rule.value.from
      source_load_balancer_uids = each.key == "api" ? [digitalocean_loadbalancer.api.id] : []
    }
  }

  dynamic "outbound_rule" {
    for_each = ["tcp", "udp"]
    content {
      protocol              = outbound_rule.value
      port_range            = "1-65535"
      destination_addresses = local.anywhere
    }
  }
}

resource "digitalocean_loadbalancer" "api" {
  name        = var.name
  region      = var.region
  type        = "REGIONAL_NETWORK"
  network     = "INTERNAL"
  vpc_uuid    = digitalocean_vpc.main.id
  droplet_tag = digitalocean_tag.role["api"].name

  forwarding_rule {
    entry_protocol  = "tcp"
    entry_port      = 8700
    target_protocol = "tcp"
    target_port     = 8700
  }

  # Not /readyz: live sessions go on while the database is away, so that must not take every replica out.
  healthcheck {
    protocol               = "http"
    port                   = 8700
    path                   = "/healthz"
    check_interval_seconds = 3
    unhealthy_threshold    = 2
    healthy_threshold      = 2
  }
}
