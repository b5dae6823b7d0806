variables {
  release      = { url = "https://example.com/r.tar.gz", sha256 = "0000000000000000000000000000000000000000000000000000000000000000" }
  public_url   = "https://browsers.example.com"
  balancer_ip  = "192.0.2.10"
  tunnel_token = "TUNNEL"
  plane        = { database_url = "PLANE-sql", redis_url = "PLANE-redis", secret = "PLANE-secret", metrics_token = "PLANE-metrics" }
  r2           = { endpoint = "https://r2.example.com", bucket = "b", access_key_id = "PLANE-id", secret_access_key = "PLANE-r2" }
  kms          = { url = "https://kms:8702", token = "KMS-token", passphrase = "ROOT-phrase", fingerprint = "f", certificate = "c", private_key = "ROOT-tls", device = "/dev/sda" }
  nodes = {
    node-0 = { credential = "ZERO-credential", certificate = "c", private_key = "ZERO-tls" }
    node-1 = { credential = "ONE-credential", certificate = "c", private_key = "ONE-tls" }
  }
}

run "each_host_holds_only_its_own_secrets" {
  assert {
    condition     = length(regexall("PLANE-|KMS-|ROOT-|ONE-|\"TUNNEL", output.cloud_init["node-0"])) == 0
    error_message = "A node holds another's secret."
  }

  assert {
    condition     = alltrue([for role in ["api", "jobs"] : length(regexall("ROOT-|ZERO-|ONE-", output.cloud_init[role])) == 0])
    error_message = "The plane holds the root key's passphrase, or a node's identity."
  }

  assert {
    condition     = alltrue([for role in ["kms", "tunnel"] : length(regexall("PLANE-|ZERO-|ONE-", output.cloud_init[role])) == 0])
    error_message = "The key service or the tunnel holds the plane's secrets."
  }
}

run "user_data_fits" {
  assert {
    condition     = alltrue([for text in output.cloud_init : startswith(text, "#cloud-config\n") && length(text) < 65536])
    error_message = "DigitalOcean takes 64 KiB of cloud-config."
  }
}

run "a_release_must_be_pinned" {
  command = plan

  variables {
    release = { url = "https://example.com/r.tar.gz", sha256 = "latest" }
  }

  expect_failures = [var.release]
}

run "mail_leaves_by_a_port_that_is_open" {
  assert {
    condition     = strcontains(output.settings["jobs"], "CELLWRIGHT_SMTP_PORT=\"2525\"")
    error_message = "The default port is one that Droplets cannot reach."
  }
}

run "a_blocked_mail_port_is_refused" {
  command = plan

  variables {
    plane = { database_url = "d", redis_url = "r", secret = "s", metrics_token = "m", settings = { CELLWRIGHT_SMTP_PORT = "587" } }
  }

  expect_failures = [var.plane]
}
