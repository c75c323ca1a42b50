# Three brokers on one machine: see docs/containers.md.
name: penstock

x-broker: &broker
  image: penstock:0.1.0
  pull_policy: never
  restart: unless-stopped
  mem_limit: 1g
  # A clean stop puts every record on disk.
  stop_grace_period: 5m
  read_only: true
  # The codecs unpack their native libraries here.
  tmpfs: ["/tmp:exec"]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  ulimits:
    memlock: -1
  healthcheck:
    test: [CMD, curl, --fail, --silent, "http://127.0.0.1:9404/ready"]
    interval: 5s
    start_period: 2m

x-settings: &settings
  PENSTOCK_CONTROLLER_QUORUM_VOTERS: 1@broker-1:9093,2@broker-2:9093,3@broker-3:9093
  # The first is for containers, and the second for programs on the host.
  PENSTOCK_LISTENERS: PLAINTEXT://:9092,HOST://:9094
  PENSTOCK_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT
  PENSTOCK_SHM_SOCKET_DIR: /run/penstock

services:
  broker-1:
    <<: *broker
    hostname: broker-1
    environment:
      <<: *settings
      PENSTOCK_NODE_ID: "1"
      PENSTOCK_ADVERTISED_LISTENERS: PLAINTEXT://broker-1:9092,HOST://127.0.0.1:9092
    ports: ["127.0.0.1:9092:9094"]
    volumes: ["data-1:/var/lib/penstock", "sockets:/run/penstock"]

  broker-2:
    <<: *broker
    hostname: broker-2
    environment:
      <<: *settings
      PENSTOCK_NODE_ID: "2"
      PENSTOCK_ADVERTISED_LISTENERS: PLAINTEXT://broker-2:9092,HOST://127.0.0.1:9094
    ports: ["127.0.0.1:9094:9094"]
    volumes: ["data-2:/var/lib/penstock", "sockets:/run/penstock"]

  broker-3:
    <<: *broker
    hostname: broker-3
    environment:
      <<: *settings
      PENSTOCK_NODE_ID: "3"
      PENSTOCK_ADVERTISED_LISTENERS: PLAINTEXT://broker-3:9092,HOST://127.0.0.1:9096
    ports: ["127.0.0.1:9096:9094"]
    volumes: ["data-3:/var/lib/penstock", "sockets:/run/penstock"]

  # The penstock command. It mounts the sockets as an application would, and so gets shm.
  cli:
    image: penstock:0.1.0
    pull_policy: never
    profiles: [cli]
    user: "10002:10002"
    volumes: ["sockets:/run/penstock:ro"]

volumes:
  data-1:
  data-2:
  data-3:
  sockets:
