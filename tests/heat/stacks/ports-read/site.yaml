heat_template_version: wallaby
resources:
  hosts:
    type: OS::Heat::ResourceGroup
    properties:
      count: 2
      resource_def: {type: host.yaml}
  firewall:
    type: OS::Heat::Value
    properties:
      value: {get_attr: [hosts, port]}
