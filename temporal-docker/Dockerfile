# Deskhand with its desktop's programs: the worker, the console and the CLI. The context is the repository's root.
# The base must be Debian 12 or later, with Node 20.19 or later and npm.
ARG BASE=node:22.20.0-bookworm-slim

FROM ${BASE} AS build
WORKDIR /opt/deskhand
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts --no-audit --no-fund

FROM ${BASE}
COPY sandbox-image/packages.txt sandbox-image/backports.sh /tmp/
RUN sh /tmp/backports.sh \
    && DEBIAN_FRONTEND=noninteractive xargs -a /tmp/packages.txt apt-get install --yes --no-install-recommends bubblewrap \
    && fc-cache --system-only \
    && rm -rf /var/lib/apt/lists/* /var/cache/apt/* /tmp/packages.txt /tmp/backports.sh

# Desktops see /usr, and so Deskhand is kept out of it.
COPY --from=build /opt/deskhand/package.json /opt/deskhand/
COPY --from=build /opt/deskhand/node_modules /opt/deskhand/node_modules
COPY --from=build /opt/deskhand/sandbox-image /opt/deskhand/sandbox-image
COPY --from=build /opt/deskhand/dist /opt/deskhand/dist
RUN ln -s /opt/deskhand/dist/cli/main.js /usr/local/bin/deskhand \
    && useradd --uid 10001 --home-dir /var/lib/deskhand deskhand \
    && install --directory --owner deskhand --mode 700 /var/lib/deskhand

ENV DESKHAND_HOME=/var/lib/deskhand DESKHAND_SECRETS=/etc/deskhand/secrets.yaml
# These take a good share off a worker's memory.
ENV NODE_OPTIONS=--max-semi-space-size=2 MALLOC_ARENA_MAX=2 MALLOC_MMAP_THRESHOLD_=65536
USER deskhand
ENTRYPOINT ["deskhand"]
CMD ["worker"]
