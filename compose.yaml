services:
  behalf:
    build: .
    env_file: .env
    environment:
      BEHALF_DATABASE_URL: postgresql://behalf:${POSTGRES_PASSWORD:?set it in .env}@postgres/behalf
      BEHALF_SECRET_KEY: ${BEHALF_SECRET_KEY:?set it in .env}
      BEHALF_HOST: 0.0.0.0
      BEHALF_PORT: "3000"
    ports: ["127.0.0.1:3000:3000"]
    depends_on:
      postgres:
        condition: service_healthy
    init: true
    restart: unless-stopped
    stop_grace_period: 30s

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: behalf
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "behalf"]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  database:
