heat_template_version: 2021-04-16

description: A message queue of three brokers, behind a gateway.

parameters:
  broker_count:
    type: number
    default: 3
    constraints:
      - range: {min: 1, max: 9}
  base_port:
    type: number
    description: Broker N listens on this port plus N. With 9200, the stack completes.
    default: 9099

resources:
  secret:
    type: OS::Heat::RandomString
    properties:
      length: 24

  queue:
    type: tiers/cluster.yaml
    properties:
      size: {get_param: broker_count}
      base_port: {get_param: base_port}
      secret: {get_attr: [secret, value]}

  gateway:
    type: OS::Nova::Server
    properties:
      image: debian-12
      flavor: m1.small
      metadata:
        brokers: {list_join: [",", {get_attr: [queue, endpoints]}]}

  clients:
    type: OS::Heat::Value
    properties:
      value:
        brokers: {get_attr: [queue, endpoints]}
        protocol: plaintext

outputs:
  gateway_address:
    description: Where clients connect.
    value: {get_attr: [gateway, first_address]}
  client_settings:
    description: What a client needs to reach the brokers directly.
    value: {get_attr: [clients, value]}
  install_errors:
    description: What each broker's install script wrote to stderr.
    value: {get_attr: [queue, install_errors]}
