# The server image: every part but the browser. Build it from the root, after scripts/build-release.
ARG BASE=debian:bookworm-slim
FROM scratch AS release
ADD dist/cellwright-release.tar.gz /

FROM ${BASE}

RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends ca-certificates python3-venv \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 10001 --home-dir /var/lib/cellwright cellwright \
 && install --directory --owner cellwright --mode 0700 /var/lib/cellwright /run/cellwright

# The libraries come first, so that a release which keeps them does not install them again.
COPY --from=release requirements.txt /opt/release/
RUN python3 -m venv /opt/cellwright \
 && /opt/cellwright/bin/pip install --no-cache-dir --requirement /opt/release/requirements.txt
COPY --from=release *.whl /opt/release/
RUN /opt/cellwright/bin/pip install --no-cache-dir --no-deps /opt/release/*.whl

ENV PATH=/opt/cellwright/bin:$PATH
USER cellwright
ENTRYPOINT ["cellwright"]
