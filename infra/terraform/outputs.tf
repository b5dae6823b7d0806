output "url" {
  description = "The API and the console."
  value       = "https://${var.hostname}"
}

output "admin_host" {
  description = "SSH here to run `cellwright admin`, and to reach the other hosts."
  value       = digitalocean_droplet.stateless["jobs-0"].ipv4_address
}

output "hosts" {
  description = "Each host's private address."
  value = {
    for id, droplet in merge(digitalocean_droplet.stateless, digitalocean_droplet.pinned) :
    id => droplet.ipv4_address_private
  }
}

output "settings" {
  description = "What /etc/cellwright/env holds for each role and node. Copy it to a host to change its settings."
  value       = module.hosts.settings
  sensitive   = true
}

output "metrics_token" {
  description = "The bearer for /metrics."
  value       = random_password.secret["metrics_token"].result
  sensitive   = true
}
