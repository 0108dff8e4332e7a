heat_template_version: 2021-04-16
parameters:
  clerks: {type: number}
  salt: {type: string}
  safe_code: {type: string, hidden: true}
resources:
  safe:
    type: OS::Heat::TestResource
    properties:
      value: {get_param: "OS::stack_name"}
      update_replace_value: {list_join: [":", [{get_param: safe_code}, {get_param: salt}]]}
  keys:
    type: OS::Heat::ResourceGroup
    properties:
      count: {get_param: clerks}
      resource_def: {type: OS::Heat::RandomString}
  script:
    type: OS::Heat::SoftwareConfig
    properties:
      group: script
      config: {get_file: open.sh}
      inputs: [{name: hours, replace_on_change: true}]
      outputs: [{name: port}]
  opening:
    type: OS::Heat::SoftwareDeployment
    properties:
      config: {get_resource: script}
      server: front-desk
      input_values: {hours: nine}
      signal_transport: HEAT_SIGNAL
outputs:
  facts:
    value:
      keys: {get_attr: [keys, value]}
      name: {get_attr: [safe, output]}
      id: {get_param: "OS::stack_id"}
      port: {get_attr: [opening, port]}
