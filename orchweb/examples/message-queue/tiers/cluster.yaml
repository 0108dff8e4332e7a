heat_template_version: 2021-04-16

description: A group of like brokers.

parameters:
  size: {type: number}
  base_port: {type: number}
  secret: {type: string, hidden: true}

resources:
  brokers:
    type: OS::Heat::ResourceGroup
    properties:
      count: {get_param: size}
      resource_def:
        type: broker.yaml
        properties:
          broker_id: "%index%"
          base_port: {get_param: base_port}
          secret: {get_param: secret}

outputs:
  endpoints:
    value: {get_attr: [brokers, endpoint]}
  install_errors:
    value: {get_attr: [brokers, install_errors]}
