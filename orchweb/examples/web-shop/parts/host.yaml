heat_template_version: 2021-04-16

description: A server, labelled with its stage and role.

parameters:
  role: {type: string}
  peer: {type: string, default: none}
  stage: {type: string, default: production}
  flavor: {type: string, default: m1.large}

resources:
  server:
    type: OS::Nova::Server
    properties:
      image: debian-12
      flavor: {get_param: flavor}
      metadata:
        stage: {get_param: stage}
        role: {get_param: role}
        peer: {get_param: peer}

outputs:
  address:
    value: {get_attr: [server, first_address]}
  label:
    value:
      str_replace:
        template: STAGE ROLE on FLAVOR
        params:
          STAGE: {get_param: stage}
          ROLE: {get_param: role}
          FLAVOR: {get_param: flavor}
