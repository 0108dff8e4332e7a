heat_template_version: 2021-04-16

description: A server on which one script builds a site, and another checks it.

parameters:
  title:
    type: string
    default: Hello from orchweb

resources:
  server:
    type: OS::Nova::Server
    properties:
      image: debian-12
      flavor: m1.tiny
      user_data_format: SOFTWARE_CONFIG

  editor_password:
    type: OS::Heat::RandomString

  build_script:
    type: OS::Heat::SoftwareConfig
    properties:
      group: script
      config: {get_file: build.sh}
      inputs:
        - name: title
        - name: password
      outputs:
        - name: checksum

  build:
    type: OS::Heat::SoftwareDeployment
    properties:
      config: {get_resource: build_script}
      server: {get_resource: server}
      input_values:
        title: {get_param: title}
        password: {get_attr: [editor_password, value]}

  check_script:
    type: OS::Heat::SoftwareConfig
    properties:
      group: script
      config: {get_file: check.sh}
      inputs:
        - name: checksum
      outputs:
        - name: bytes

  check:
    type: OS::Heat::SoftwareDeployment
    properties:
      config: {get_resource: check_script}
      server: {get_resource: server}
      input_values:
        checksum: {get_attr: [build, checksum]}

outputs:
  checksum:
    description: Of the page, as the first script built it.
    value: {get_attr: [build, checksum]}
  bytes:
    description: Its size, as the second script found it.
    value: {get_attr: [check, bytes]}
  editor_password:
    description: A secret, so it is masked until you reveal it.
    value: {get_attr: [editor_password, value]}
