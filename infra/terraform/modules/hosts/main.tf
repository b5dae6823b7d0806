# Renders what each host boots with. It needs no provider, so `terraform test` runs it anywhere.

terraform {
  required_version = ">= 1.9"
}

locals {
  tls = {
    CELLWRIGHT_TLS_CERT = "/etc/cellwright/tls.crt"
    CELLWRIGHT_TLS_KEY  = "/etc/cellwright/tls.key"
  }

  plane = merge({
    CELLWRIGHT_DATABASE_URL          = var.plane.database_url
    CELLWRIGHT_REDIS_URL             = var.plane.redis_url
    CELLWRIGHT_SECRET                = var.plane.secret
    CELLWRIGHT_PUBLIC_URL            = var.public_url
    CELLWRIGHT_CLIENT_ADDRESS_HEADER = "CF-Connecting-IP"
    CELLWRIGHT_KMS_URL               = var.kms.url
    CELLWRIGHT_KMS_TOKEN             = var.kms.token
    CELLWRIGHT_KMS_FINGERPRINT       = var.kms.fingerprint
    CELLWRIGHT_R2_ENDPOINT           = var.r2.endpoint
    CELLWRIGHT_R2_BUCKET             = var.r2.bucket
    CELLWRIGHT_R2_ACCESS_KEY_ID      = var.r2.access_key_id
    CELLWRIGHT_R2_SECRET_ACCESS_KEY  = var.r2.secret_access_key
    # Droplets cannot send to the usual ports, and mail providers listen on these for that reason.
    CELLWRIGHT_SMTP_PORT = lookup(var.plane.settings, "CELLWRIGHT_SMTP_SECURITY", "") == "tls" ? "2465" : "2525"
  }, var.plane.settings)

  hosts = merge(
    {
      api = { role = "api", identity = null, env = merge(local.plane, {
        CELLWRIGHT_HOST          = "0.0.0.0"
        CELLWRIGHT_METRICS_TOKEN = var.plane.metrics_token
        CELLWRIGHT_DRAIN_FILE    = "/run/cellwright/draining"
      }) }
      jobs   = { role = "jobs", identity = null, env = local.plane }
      tunnel = { role = "tunnel", identity = null, env = { TUNNEL_TOKEN = var.tunnel_token } }
      kms = { role = "kms", identity = var.kms, env = merge(local.tls, {
        CELLWRIGHT_KMS_LISTEN     = "https://0.0.0.0:8702"
        CELLWRIGHT_KMS_TOKEN      = var.kms.token
        CELLWRIGHT_KMS_PASSPHRASE = var.kms.passphrase
        CELLWRIGHT_KMS_KEYRING    = "/var/lib/cellwright/keyring.json"
      }) }
    },
    { for id, node in var.nodes : id => { role = "node", identity = node, env = merge(local.tls, {
      CELLWRIGHT_NODE_CREDENTIAL = node.credential
      CELLWRIGHT_NODE_LISTEN     = "https://0.0.0.0:8701"
      CELLWRIGHT_PLANE_URLS      = jsonencode([var.public_url])
    }, var.node_settings) } },
  )

  # Double quotes with these four escapes mean the same to systemd and to a shell.
  settings = { for id, host in local.hosts : id => join("", [
    for name, value in host.env : "${name}=\"${replace(value, "/([\\\\\"$`])/", "\\$1")}\"\n"
  ]) }

  cloud_init = { for id, host in local.hosts : id => "#cloud-config\n${yamlencode(merge({
    write_files = concat(
      [
        { path = "/etc/cellwright/env", permissions = "0600", content = local.settings[id] },
        {
          path        = "/usr/local/sbin/cellwright-install"
          permissions = "0755"
          content     = file("${path.module}/files/install.sh")
        },
        {
          path        = "/etc/systemd/system/cellwright.service"
          permissions = "0644"
          content     = templatefile("${path.module}/files/cellwright.service.tftpl", { role = host.role })
        },
      ],
      host.role != "api" ? [] : [
        {
          path        = "/etc/systemd/system/cellwright-balancer.service"
          permissions = "0644"
          content     = templatefile("${path.module}/files/balancer.service.tftpl", { ip = var.balancer_ip })
        },
      ],
      host.identity == null ? [] : [
        { path = local.tls.CELLWRIGHT_TLS_CERT, permissions = "0644", content = host.identity.certificate },
        { path = local.tls.CELLWRIGHT_TLS_KEY, permissions = "0600", content = host.identity.private_key },
      ],
    )
    runcmd = [["/usr/local/sbin/cellwright-install", host.role, var.release.url, var.release.sha256]]
    }, host.role != "kms" ? {} : {
    mounts = [[var.kms.device, "/var/lib/cellwright", "ext4", "defaults,nodev,nosuid", "0", "2"]]
  }))}" }
}
