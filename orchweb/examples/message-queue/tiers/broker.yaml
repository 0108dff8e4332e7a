heat_template_version: 2021-04-16

description: One server with the broker installed.

parameters:
  broker_id: {type: number}
  base_port: {type: number}
  secret: {type: string, hidden: true}

resources:
  server:
    type: OS::Nova::Server
    properties:
      image: debian-12
      flavor: m1.medium
      user_data_format: SOFTWARE_CONFIG

  script:
    type: OS::Heat::SoftwareConfig
    properties:
      group: script
      config: {get_file: ../scripts/install-broker.sh}
      inputs:
        - name: broker_id
        - name: base_port
        - name: address
        - name: secret
      outputs:
        - name: endpoint

  install:
    type: OS::Heat::SoftwareDeployment
    properties:
      config: {get_resource: script}
      server: {get_resource: server}
      input_values:
        broker_id: {get_param: broker_id}
        base_port: {get_param: base_port}
        address: {get_attr: [server, first_address]}
        secret: {get_param: secret}

outputs:
  endpoint:
    value: {get_attr: [install, endpoint]}
  install_errors:
    value: {get_attr: [install, deploy_stderr]}
