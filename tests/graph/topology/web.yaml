heat_template_version: 2021-04-16
parameters: {subnet: {type: string}, net: {type: string}, pool: {type: string}}
resources:
  port: {type: OS::Neutron::Port, properties: {network: {get_param: net}, fixed_ips: [{subnet: {get_param: subnet}}]}}
  server: {type: OS::Nova::Server, properties: {image: cirros, flavor: m1.small, networks: [{port: {get_resource: port}}]}}
  member: {type: OS::Octavia::PoolMember, properties: {pool: {get_param: pool}, address: {get_attr: [server, first_address]}, protocol_port: 8080, subnet: {get_param: subnet}}}
