# Stand-ins for the images that compose.yaml would pull, made from Debian's packages of the same programs.
ARG BASE
FROM ${BASE} AS base
# pip must trust what this host trusts, in case it reaches its index through a proxy.
COPY host-ca.crt /etc/host-ca.crt
ENV PIP_CERT=/etc/host-ca.crt

FROM ${BASE} AS programs
RUN echo 'deb http://deb.debian.org/debian bookworm-backports main' >/etc/apt/sources.list.d/backports.list \
 && mkdir -p /etc/postgresql-common \
 && echo 'create_main_cluster = false' >/etc/postgresql-common/createcluster.conf \
 && apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
      --option Dpkg::Options::=--force-confold nginx postgresql valkey-server \
 && rm -rf /var/lib/apt/lists/* /etc/nginx/sites-enabled/default

FROM programs AS nginx
CMD ["nginx", "-g", "daemon off;"]

FROM programs AS valkey
# As in Valkey's own image, whose build turns protected mode off.
ENTRYPOINT ["sh", "-c", "exec \"$@\" --protected-mode no", "sh"]

FROM programs AS postgres
ENV PATH=/usr/lib/postgresql/15/bin:$PATH PGDATA=/var/lib/postgresql/data
RUN install --directory --owner postgres --mode 0700 "$PGDATA"
COPY start-postgres /usr/local/bin/
USER postgres
STOPSIGNAL SIGINT
CMD ["start-postgres"]
