# The desktop's programs. The executor and the apps' settings are mounted when a sandbox starts.
# The base must be Debian 12 or later, with Node 20.19 or later on its PATH.
ARG BASE=node:22-bookworm-slim
FROM ${BASE}

COPY packages.txt backports.sh /tmp/
RUN sh /tmp/backports.sh \
    && DEBIAN_FRONTEND=noninteractive xargs -a /tmp/packages.txt apt-get install --yes --no-install-recommends \
    && fc-cache --system-only \
    && rm -rf /var/lib/apt/lists/* /var/cache/apt/* /tmp/packages.txt /tmp/backports.sh

USER 65534:65534
ENTRYPOINT []
