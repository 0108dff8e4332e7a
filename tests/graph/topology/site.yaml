heat_template_version: 2021-04-16
description: Two networks, a load balancer before a group, and servers with several ports and volumes.
parameters:
  image: {type: string, default: cirros}
  public: {type: string, default: public}
  mgmt: {type: string, default: private}
  count: {type: number, default: 1}
resources:
  front: {type: OS::Neutron::Net}
  front_subnet: {type: OS::Neutron::Subnet, properties: {network: {get_resource: front}, cidr: 10.1.0.0/24}}
  back: {type: OS::Neutron::Net}
  back_v4: {type: OS::Neutron::Subnet, properties: {network: {get_resource: back}, cidr: 10.2.0.0/24}}
  back_v6: {type: OS::Neutron::Subnet, properties: {network: {get_resource: back}, cidr: "fd00:2::/64", ip_version: 6}}
  router: {type: OS::Neutron::Router, properties: {external_gateway_info: {network: {get_param: public}}}}
  to_front: {type: OS::Neutron::RouterInterface, properties: {router: {get_resource: router}, subnet: {get_resource: front_subnet}}}
  to_back: {type: OS::Neutron::RouterInterface, properties: {router: {get_resource: router}, subnet: {get_resource: back_v4}}}
  lb: {type: OS::Octavia::LoadBalancer, properties: {vip_subnet: {get_resource: front_subnet}}}
  http: {type: OS::Octavia::Listener, properties: {loadbalancer: {get_resource: lb}, protocol: HTTP, protocol_port: 80}}
  pool: {type: OS::Octavia::Pool, properties: {listener: {get_resource: http}, protocol: HTTP, lb_algorithm: ROUND_ROBIN}}
  monitor: {type: OS::Octavia::HealthMonitor, properties: {pool: {get_resource: pool}, type: TCP, delay: 5, timeout: 5, max_retries: 3}}
  vip: {type: OS::Neutron::FloatingIP, depends_on: to_front, properties: {floating_network: {get_param: public}, port_id: {get_attr: [lb, vip_port_id]}}}
  web:
    type: OS::Heat::ResourceGroup
    properties:
      count: {get_param: count}
      resource_def: {type: web.yaml, properties: {subnet: {get_resource: front_subnet}, net: {get_resource: front}, pool: {get_resource: pool}}}
  db:
    type: OS::Nova::Server
    properties: {image: {get_param: image}, flavor: m1.small, networks: [{network: {get_resource: back}}, {network: {get_param: mgmt}}]}
  bastion_port: {type: OS::Neutron::Port, properties: {network: {get_resource: front}}}
  bastion:
    type: OS::Nova::Server
    properties: {image: {get_param: image}, flavor: m1.tiny, networks: [{port: {get_resource: bastion_port}}, {subnet: {get_resource: back_v4}}, {network: {get_param: mgmt}}]}
  bastion_ip: {type: OS::Neutron::FloatingIP, properties: {floating_network: {get_param: public}}}
  bind: {type: OS::Neutron::FloatingIPAssociation, properties: {floatingip_id: {get_resource: bastion_ip}, port_id: {get_resource: bastion_port}}}
  data: {type: OS::Cinder::Volume, properties: {size: 100}}
  logs: {type: OS::Cinder::Volume, properties: {size: 10}}
  spare: {type: OS::Cinder::Volume, properties: {size: 1}}
  mount_data: {type: OS::Cinder::VolumeAttachment, properties: {instance_uuid: {get_resource: db}, volume_id: {get_resource: data}, mountpoint: /dev/vdb}}
  mount_logs: {type: OS::Cinder::VolumeAttachment, properties: {instance_uuid: {get_resource: db}, volume_id: {get_resource: logs}}}
