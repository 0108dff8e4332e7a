heat_template_version: wallaby
description: An output reads a broken one through a group.
resources:
  hosts:
    type: OS::Heat::ResourceGroup
    properties:
      count: 2
      resource_def: {type: host.yaml}
outputs:
  ports: {value: {get_attr: [hosts, port]}}
