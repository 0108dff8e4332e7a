heat_template_version: wallaby

parameters:
  password: {type: string, hidden: true}
  leader: {type: string}

resources:
  script:
    type: OS::Heat::SoftwareConfig
    properties:
      group: script
      inputs: [{name: password}, {name: leader}]
      config: {get_file: join.sh}
  join:
    type: OS::Heat::SoftwareDeployment
    properties:
      config: {get_resource: script}
      server: nowhere
      input_values:
        password: {get_param: password}
        leader: {get_param: leader}
