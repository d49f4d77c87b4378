# Two identical nodes on one PostgreSQL. Untested: see docs/deployment.md.
# ./config holds driftgate.yaml with its contracts and rules, and ./.env every secret.

x-node: &node
  build: .
  restart: unless-stopped
  # Ten seconds for requests under way, and ten for deliveries in flight.
  stop_grace_period: 30s
  depends_on:
    postgres: { condition: service_healthy }
  env_file: .env
  environment:
    DATABASE_URL: postgres://driftgate:${POSTGRES_PASSWORD:?set it in .env}@postgres/driftgate
    ENCRYPTION_KEY: ${ENCRYPTION_KEY:?set it in .env}
    ADMIN_TOKEN: ${ADMIN_TOKEN:?set it in .env}
  volumes:
    - ./config:/etc/driftgate:ro

services:
  node-1:
    <<: *node
    ports: ["127.0.0.1:8787:8787"]

  node-2:
    <<: *node
    ports: ["127.0.0.1:8788:8787"]

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: driftgate
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, as the server that the image runs while it initialises answers on the socket only.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=driftgate]
      interval: 2s
      retries: 30

volumes:
  postgres:
