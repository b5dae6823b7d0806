# One Chromium and the two socket bridges that are its only way in and out.
ARG BASE=debian:bookworm-slim
FROM ${BASE}

RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
      chromium-headless-shell socat tini \
      fontconfig fonts-liberation fonts-dejavu-core fonts-noto-core fonts-noto-cjk fonts-noto-color-emoji \
 && rm -rf /var/lib/apt/lists/* \
 && fc-cache --system-only \
 && find / -xdev -type f -perm /6000 -exec chmod a-s {} +

COPY entrypoint.sh /usr/local/bin/cell
RUN chmod 0555 /usr/local/bin/cell

# The node overrides this with a UID that no other cell has.
USER 65534:65534
ENTRYPOINT ["/usr/bin/tini", "--", "/usr/local/bin/cell"]
