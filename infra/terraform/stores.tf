resource "digitalocean_database_cluster" "postgres" {
  name                 = "${var.name}-postgres"
  engine               = "pg"
  version              = "17"
  size                 = var.sizes.postgres
  region               = var.region
  node_count           = 1
  private_network_uuid = digitalocean_vpc.main.id

  lifecycle {
    prevent_destroy = true
  }
}

# The cluster allows few connections, and this shares them among any number of replicas.
resource "digitalocean_database_connection_pool" "plane" {
  cluster_id = digitalocean_database_cluster.postgres.id
  name       = "plane"
  mode       = "transaction"
  size       = 18
  db_name    = digitalocean_database_cluster.postgres.database
  user       = digitalocean_database_cluster.postgres.user
}

resource "digitalocean_database_cluster" "valkey" {
  name                 = "${var.name}-valkey"
  engine               = "valkey"
  version              = "8"
  size                 = var.sizes.valkey
  region               = var.region
  node_count           = 1
  private_network_uuid = digitalocean_vpc.main.id
  eviction_policy      = "noeviction"
}

# Only the plane. Nodes run hostile pages.
resource "digitalocean_database_firewall" "plane_only" {
  for_each = {
    postgres = digitalocean_database_cluster.postgres.id
    valkey   = digitalocean_database_cluster.valkey.id
  }
  cluster_id = each.value

  dynamic "rule" {
    for_each = local.plane
    content {
      type  = "tag"
      value = rule.value
    }
  }
}

resource "cloudflare_r2_bucket" "objects" {
  account_id = var.cloudflare_account_id
  name       = var.name

  lifecycle {
    prevent_destroy = true
  }
}

# The root keyring outlives its host. Without it no credential, profile or step state can be opened.
resource "digitalocean_volume" "keyring" {
  name                    = "${var.name}-keyring"
  region                  = var.region
  size                    = 1
  initial_filesystem_type = "ext4"

  lifecycle {
    prevent_destroy = true
  }
}
