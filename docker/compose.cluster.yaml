# Three NATS servers, and a cluster of three nodes behind Caddy:
#
#   WORLDD_TOKEN=... NATS_PASSWORD=... SITE=world.example.com \
#     docker compose -f docker/compose.cluster.yaml up
#
# The password goes into URLs, so keep to letters and digits.
name: worldd-cluster
x-nats: &nats
  image: docker.io/library/nats:2.12
  command:
    - -c
    - /etc/nats/worldd.conf
    - --store_dir=/data
    - --user=worldd
    - --pass=${NATS_PASSWORD:?choose a password for NATS}
    - --cluster_name=worldd
    - --cluster=nats://worldd:${NATS_PASSWORD}@0.0.0.0:6222
    - --routes=nats://worldd:${NATS_PASSWORD}@nats1:6222,nats://worldd:${NATS_PASSWORD}@nats2:6222,nats://worldd:${NATS_PASSWORD}@nats3:6222
  restart: unless-stopped
x-node: &node
  image: worldd
  depends_on: [nats1, nats2, nats3]
  stop_grace_period: 15s # To hand its worlds over.
  restart: unless-stopped
x-node-environment: &node-environment
  WORLDD_TOKEN: ${WORLDD_TOKEN:?choose an admin token}
  WORLDD_CLUSTER: nats://worldd:${NATS_PASSWORD}@nats1,nats://worldd:${NATS_PASSWORD}@nats2,nats://worldd:${NATS_PASSWORD}@nats3
  WORLDD_DATA: ""
  WORLDD_BEHIND_PROXY: "true"
services:
  nats1:
    <<: *nats
    environment: { NATS_NAME: nats1 }
    volumes: ["./nats.conf:/etc/nats/worldd.conf:ro", "nats1:/data"]
  nats2:
    <<: *nats
    environment: { NATS_NAME: nats2 }
    volumes: ["./nats.conf:/etc/nats/worldd.conf:ro", "nats2:/data"]
  nats3:
    <<: *nats
    environment: { NATS_NAME: nats3 }
    volumes: ["./nats.conf:/etc/nats/worldd.conf:ro", "nats3:/data"]
  node1:
    <<: *node
    build: { context: .., dockerfile: docker/Dockerfile }
    environment: { <<: *node-environment, WORLDD_NODE: node1 }
  node2:
    <<: *node
    pull_policy: never # The first builds it.
    environment: { <<: *node-environment, WORLDD_NODE: node2 }
  node3:
    <<: *node
    pull_policy: never
    environment: { <<: *node-environment, WORLDD_NODE: node3 }
  caddy:
    image: docker.io/library/caddy:2
    environment:
      SITE: ${SITE:-localhost}
      UPSTREAMS: node1:7373 node2:7373 node3:7373
    ports: ["443:443"]
    volumes: ["./Caddyfile:/etc/caddy/Caddyfile:ro", "certificates:/data"]
    restart: unless-stopped
volumes:
  certificates:
  nats1:
  nats2:
  nats3:
