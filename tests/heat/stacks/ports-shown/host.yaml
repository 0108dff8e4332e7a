heat_template_version: wallaby
resources:
  address:
    type: OS::Heat::TestResource
    properties: {value: no-port}
outputs:
  port:
    value:
      str_split: [":", {get_attr: [address, output]}, 1]
