heat_template_version: 2021-04-16
resources:
  front: {type: OS::Neutron::Net}
  back: {type: OS::Neutron::Net}
  front_subnet: {type: OS::Neutron::Subnet, properties: {network: {get_resource: front}, cidr: 10.1.0.0/24}}
  back_subnet: {type: OS::Neutron::Subnet, properties: {network: {get_resource: back}, cidr: 192.168.100.0/24}}
  router: {type: OS::Neutron::Router, properties: {external_gateway_info: {network: public}}}
  front_link: {type: OS::Neutron::RouterInterface, properties: {router: {get_resource: router}, subnet: {get_resource: front_subnet}}}
  back_link: {type: OS::Neutron::RouterInterface, properties: {router: {get_resource: router}, subnet: {get_resource: back_subnet}}}
  firewall: {type: OS::Neutron::SecurityGroup}
  web_port: {type: OS::Neutron::Port, properties: {network: {get_resource: front}, security_groups: [{get_resource: firewall}]}}
  web_back_port: {type: OS::Neutron::Port, properties: {network: {get_resource: back}, security_groups: [{get_resource: firewall}]}}
  db_port: {type: OS::Neutron::Port, properties: {network: {get_resource: back}, security_groups: [{get_resource: firewall}]}}
  web: {type: OS::Nova::Server, properties: {flavor: m1.small, image: cirros, networks: [{port: {get_resource: web_port}}, {port: {get_resource: web_back_port}}]}}
  db: {type: OS::Nova::Server, properties: {flavor: m1.medium, image: cirros, networks: [{port: {get_resource: db_port}}]}}
  address: {type: OS::Neutron::FloatingIP, properties: {floating_network: public, port_id: {get_resource: web_port}}}
  data: {type: OS::Cinder::Volume, properties: {size: 20}}
  mount: {type: OS::Cinder::VolumeAttachment, properties: {instance_uuid: {get_resource: db}, volume_id: {get_resource: data}, mountpoint: /dev/vdb}}
