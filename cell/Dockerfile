# Both kinds of Chromium, ChromeDriver, and the socket bridges that are their only way in and out.
ARG BASE=debian:bookworm-slim
FROM ${BASE}

RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
      chromium-headless-shell chromium chromium-driver socat tini \
      fontconfig fonts-liberation fonts-dejavu-core fonts-noto-core fonts-noto-cjk fonts-noto-color-emoji \
 && rm -rf /var/lib/apt/lists/* \
 && find / -xdev -type f -perm /6000 -exec chmod a-s {} +

# A layer keeps times only to the second. Fontconfig would then find its cache stale, and read every font in every cell.
RUN find /usr/share/fonts /usr/local/share/fonts -type d -exec touch --date=@1000000000 {} + \
 && fc-cache --system-only --really-force

COPY entrypoint.sh /usr/local/bin/cell
RUN chmod 0555 /usr/local/bin/cell

# The node reads these. An older image, which has neither, still runs the headless shell.
LABEL cellwright.full-browser=/usr/lib/chromium/chromium cellwright.driver=/usr/lib/chromium/chromedriver

# The node overrides this with a UID that no other cell has.
USER 65534:65534
ENTRYPOINT ["/usr/bin/tini", "--", "/usr/local/bin/cell"]
