terraform {
  required_version = ">= 1.9"

  required_providers {
    cloudflare   = { source = "cloudflare/cloudflare", version = "~> 5.22" }
    digitalocean = { source = "digitalocean/digitalocean", version = "~> 2.70" }
    external     = { source = "hashicorp/external", version = "~> 2.3" }
    random       = { source = "hashicorp/random", version = "~> 3.6" }
    tls          = { source = "hashicorp/tls", version = "~> 4.0" }
  }
}

# Both read their tokens from the environment: CLOUDFLARE_API_TOKEN and DIGITALOCEAN_TOKEN.
provider "cloudflare" {}
provider "digitalocean" {}
