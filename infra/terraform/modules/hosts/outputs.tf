output "cloud_init" {
  description = "User data for api, jobs, kms, tunnel, and each node's id."
  value       = local.cloud_init
  sensitive   = true
}

output "settings" {
  description = "The environment file inside each of those."
  value       = local.settings
  sensitive   = true
}
