# The whole system on one host. Run ./init once, then `docker compose up --detach`.
name: cellwright

x-part: &part
  image: ${CELLWRIGHT_IMAGE:-cellwright-server:latest}
  restart: unless-stopped
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-plane: &plane
  <<: *part
  env_file: [{ path: plane.env, required: false }]
  environment:
    CELLWRIGHT_DATABASE_URL: postgresql://cellwright:${POSTGRES_PASSWORD:?run ./init}@postgres/cellwright
    CELLWRIGHT_REDIS_URL: redis://redis
    CELLWRIGHT_SECRET: ${CELLWRIGHT_SECRET}
    CELLWRIGHT_KMS_URL: unix:///run/kms/kms.sock
    CELLWRIGHT_KMS_TOKEN: ${CELLWRIGHT_KMS_TOKEN}
    CELLWRIGHT_METRICS_TOKEN: ${CELLWRIGHT_METRICS_TOKEN}
    CELLWRIGHT_PUBLIC_URL: ${CELLWRIGHT_PUBLIC_URL}
    CELLWRIGHT_CLIENT_ADDRESS_HEADER: X-Real-IP
    CELLWRIGHT_HOST: 0.0.0.0
    # Calls to and from the node cross only this host's own bridge.
    CELLWRIGHT_ALLOW_INSECURE_TRANSPORT: "1"
  volumes:
    - objects:/var/lib/cellwright
    - kms-socket:/run/kms
  networks: [front, stores]
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_started }

# So that `docker compose up --wait` returns once the parts answer, and fails if one cannot start.
x-patience: &patience { interval: 5s, start_period: 5m }

x-replica: &replica
  <<: *plane
  command: [api]
  healthcheck:
    <<: *patience
    test:
      - CMD
      - bash
      - -c
      - exec 3<>/dev/tcp/127.0.0.1/8700 && printf 'GET /healthz HTTP/1.0\r\n\r\n' >&3 && grep -q ' 200 ' <&3

services:
  balancer:
    image: ${NGINX_IMAGE:-nginx:1.28}
    restart: unless-stopped
    ports: ["127.0.0.1:8700:8700"]
    volumes: ["./nginx.conf:/etc/nginx/conf.d/default.conf:ro"]
    networks: [front]
    depends_on:
      api-0: { condition: service_started, restart: true }
      api-1: { condition: service_started, restart: true }

  api-0: *replica
  api-1: *replica
  jobs: { <<: *plane, command: [jobs] }

  kms:
    <<: *part
    command: [kms]
    network_mode: none
    environment:
      CELLWRIGHT_KMS_LISTEN: unix:///run/cellwright/kms.sock
      CELLWRIGHT_KMS_TOKEN: ${CELLWRIGHT_KMS_TOKEN}
      CELLWRIGHT_KMS_PASSPHRASE: ${CELLWRIGHT_KMS_PASSPHRASE}
      CELLWRIGHT_KMS_KEYRING: /var/lib/cellwright/keyring.json
    volumes: ["keyring:/var/lib/cellwright", "kms-socket:/run/cellwright"]

  # It starts cells beside itself, so its folders must have the same paths inside as on the host.
  node:
    <<: *part
    command: [node]
    user: root
    cap_add: [DAC_OVERRIDE, FOWNER]
    healthcheck: { <<: *patience, test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/8701"] }
    env_file: [{ path: node.env, required: false }]
    environment:
      CELLWRIGHT_NODE_CREDENTIAL: ${CELLWRIGHT_NODE_CREDENTIAL}
      CELLWRIGHT_NODE_LISTEN: http://0.0.0.0:8701
      CELLWRIGHT_PLANE_URLS: '["http://api-0:8700", "http://api-1:8700"]'
      CELLWRIGHT_ALLOW_INSECURE_TRANSPORT: "1"
      CELLWRIGHT_NODE_DIR: /var/lib/cellwright-node
      CELLWRIGHT_SOCKET_DIR: /run/cellwright-node
    volumes:
      - /var/run/docker.sock:/var/run/docker.sock
      - /var/lib/cellwright-node:/var/lib/cellwright-node
      - /run/cellwright-node:/run/cellwright-node
    networks: [front]

  postgres:
    image: ${POSTGRES_IMAGE:-postgres:17}
    restart: unless-stopped
    environment: { POSTGRES_USER: cellwright, POSTGRES_PASSWORD: "${POSTGRES_PASSWORD}" }
    healthcheck: { test: [CMD, pg_isready, --host=127.0.0.1, --username=cellwright], interval: 2s, retries: 30 }
    volumes: ["postgres:/var/lib/postgresql/data"]
    networks: [stores]

  redis:
    image: ${VALKEY_IMAGE:-valkey/valkey:8}
    restart: unless-stopped
    command: [valkey-server, --save, "", --maxmemory-policy, noeviction]
    networks: [stores]

networks:
  front:
  stores: { internal: true } # The node is not on it.

volumes: { objects: {}, keyring: {}, kms-socket: {}, postgres: {} }
