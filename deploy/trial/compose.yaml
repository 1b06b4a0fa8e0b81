# Five nodes on one machine, to try things out. One person holds every key, so it protects nothing.
name: deepseed-trial

x-confined: &confined
  image: deepseed-node
  pull_policy: never
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-node: &node
  <<: *confined
  # The cards say 127.0.0.1, which must mean the same to the nodes and to a client on this machine.
  network_mode: host
  volumes: ["trial:/var/lib/deepseed"]
  depends_on:
    found: {condition: service_completed_successfully}
  environment:
    DEEPSEED_NODE_NETWORK: /var/lib/deepseed/council/network.json
  restart: unless-stopped

services:
  found:
    <<: *confined
    network_mode: none
    volumes: ["trial:/var/lib/deepseed", "./found.sh:/trial/found.sh:ro"]
    entrypoint: [sh, /trial/found.sh, "${FIRST_PORT:-7400}"]
  br: {<<: *node, command: [node, run, nodes/br]}
  ch: {<<: *node, command: [node, run, nodes/ch]}
  in: {<<: *node, command: [node, run, nodes/in]}
  jp: {<<: *node, command: [node, run, nodes/jp]}
  za: {<<: *node, command: [node, run, nodes/za]}

volumes:
  trial:
