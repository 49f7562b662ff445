# One stored daemon: WORLDD_TOKEN=... docker compose -f docker/compose.yaml up
name: worldd
services:
  worldd:
    image: worldd
    build: { context: .., dockerfile: docker/Dockerfile }
    environment:
      WORLDD_TOKEN: ${WORLDD_TOKEN:?choose an admin token}
    ports: ["127.0.0.1:7373:7373"]
    volumes: ["data:/data"]
    restart: unless-stopped
volumes:
  data:
