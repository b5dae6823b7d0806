variable "name" {
  description = "The prefix of every resource."
  type        = string
  default     = "cellwright"
}

variable "hostname" {
  description = "The public name, in the Cloudflare zone, such as browsers.example.com."
  type        = string
}

variable "cloudflare_account_id" {
  description = "The account that holds the tunnel and the bucket."
  type        = string
}

variable "cloudflare_zone_id" {
  description = "The zone that holds the hostname."
  type        = string
}

variable "r2_token" {
  description = "The S3 credentials of an R2 token that may read and write objects."
  type        = object({ access_key_id = string, secret_access_key = string })
  sensitive   = true
}

variable "release" {
  description = "Where hosts fetch the archive that scripts/build-release made, and its SHA-256."
  type        = object({ url = string, sha256 = string })
}

variable "region" {
  description = "The DigitalOcean region."
  type        = string
  default     = "fra1"
}

variable "counts" {
  description = "How many hosts of each kind. Drain the last nodes before you lower theirs."
  type = object({
    replicas = optional(number, 2)
    jobs     = optional(number, 1)
    nodes    = optional(number, 2)
    tunnels  = optional(number, 2)
  })
  default = {}

  validation {
    condition     = min(values(var.counts)...) >= 1
    error_message = "Every kind needs at least one host."
  }
}

variable "sizes" {
  description = "DigitalOcean's size slugs."
  type = object({
    api      = optional(string, "s-2vcpu-2gb")
    jobs     = optional(string, "s-2vcpu-4gb")
    node     = optional(string, "s-4vcpu-8gb")
    kms      = optional(string, "s-1vcpu-1gb")
    tunnel   = optional(string, "s-1vcpu-1gb")
    postgres = optional(string, "db-s-1vcpu-2gb")
    valkey   = optional(string, "db-s-1vcpu-1gb")
  })
  default = {}
}

variable "warm" {
  description = "Browsers that each node keeps started ahead."
  type        = number
  default     = 4
}

variable "node_capacity" {
  description = "Sessions on each node. Default: what its CPU and memory allow."
  type        = number
  default     = null
}

variable "ssh_key_ids" {
  description = "DigitalOcean SSH keys for root."
  type        = list(string)
}

variable "admin_cidrs" {
  description = "Who may SSH to the jobs hosts, which are the way in to all others."
  type        = list(string)
  default     = []
}

variable "plane_settings" {
  description = "More CELLWRIGHT_* variables for replicas and jobs workers, such as SMTP, plans and Stripe."
  type        = map(string)
  default     = {}
  sensitive   = true
}

variable "node_settings" {
  description = "More CELLWRIGHT_* variables for nodes."
  type        = map(string)
  default     = {}
}

variable "cellwright_command" {
  description = "The cellwright command on this machine, which signs the nodes' credentials."
  type        = string
  default     = "../../.venv/bin/cellwright"
}
