heat_template_version: 2021-04-16
parameters:
  flavor: {type: string}
  network: {type: string}
  subnet: {type: string}
  group: {type: string}
  pool: {type: string}
resources:
  port:
    type: OS::Neutron::Port
    properties:
      network: {get_param: network}
      security_groups: [{get_param: group}]
  server:
    type: OS::Nova::Server
    properties:
      flavor: {get_param: flavor}
      image: cirros
      key_name: default
      networks:
        - port: {get_resource: port}
  member:
    type: OS::Octavia::PoolMember
    properties:
      pool: {get_param: pool}
      subnet: {get_param: subnet}
      address: {get_attr: [server, first_address]}
      protocol_port: 80
outputs:
  server: {value: {get_resource: server}}
  address: {value: {get_attr: [server, first_address]}}
