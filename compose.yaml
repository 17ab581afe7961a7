# One Qdrant server for pincite, reachable from this machine only. See docs/qdrant.md.
#
#   docker compose up -d
#   export QDRANT_URL=http://localhost:6334
services:
  qdrant:
    image: qdrant/qdrant:v1.18.3
    restart: unless-stopped
    ports:
      - "127.0.0.1:6333:6333" # REST: snapshots and the dashboard
      - "127.0.0.1:6334:6334" # gRPC: pincite
    environment:
      QDRANT__TELEMETRY_DISABLED: "true"
      # Passed on only if it is set where you run `docker compose`.
      QDRANT__SERVICE__API_KEY:
    volumes:
      - qdrant-storage:/qdrant/storage

volumes:
  qdrant-storage:
