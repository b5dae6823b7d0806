variable "release" {
  description = "The archive that every host installs."
  type        = object({ url = string, sha256 = string })

  validation {
    condition     = can(regex("^[0-9a-f]{64}$", var.release.sha256))
    error_message = "release.sha256 is the 64 hex digits that scripts/build-release printed."
  }
}

variable "public_url" {
  description = "The origin that users, and nodes' heartbeats, call."
  type        = string
}

variable "balancer_ip" {
  description = "The address of the network load balancer in front of the replicas."
  type        = string
}

variable "tunnel_token" {
  description = "What cloudflared connects with."
  type        = string
}

variable "plane" {
  description = "What only replicas and jobs workers may hold."
  type = object({
    database_url  = string
    redis_url     = string
    secret        = string
    metrics_token = string
    settings      = optional(map(string), {})
  })

  validation {
    condition     = !contains(["25", "465", "587"], lookup(var.plane.settings, "CELLWRIGHT_SMTP_PORT", ""))
    error_message = "Droplets cannot send to ports 25, 465 and 587. Leave CELLWRIGHT_SMTP_PORT out, or give your provider's other port."
  }
}

variable "r2" {
  description = "The bucket."
  type        = object({ endpoint = string, bucket = string, access_key_id = string, secret_access_key = string })
}

variable "kms" {
  description = "The key service. `device` is the disk that holds its keyring."
  type = object({
    url         = string
    token       = string
    passphrase  = string
    fingerprint = string
    certificate = string
    private_key = string
    device      = string
  })
}

variable "nodes" {
  description = "Each node's identity, by its id."
  type        = map(object({ credential = string, certificate = string, private_key = string }))
}

variable "node_settings" {
  description = "More variables for every node."
  type        = map(string)
  default     = {}
}
