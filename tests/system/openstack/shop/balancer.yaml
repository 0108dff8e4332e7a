heat_template_version: 2021-04-16
parameters:
  subnet: {type: string}
  algorithm: {type: string}
resources:
  balancer:
    type: OS::Octavia::LoadBalancer
    properties:
      vip_subnet: {get_param: subnet}
  listener:
    type: OS::Octavia::Listener
    properties:
      loadbalancer: {get_resource: balancer}
      protocol: HTTP
      protocol_port: 80
  pool:
    type: OS::Octavia::Pool
    properties:
      listener: {get_resource: listener}
      protocol: HTTP
      lb_algorithm: {get_param: algorithm}
  monitor:
    type: OS::Octavia::HealthMonitor
    properties: {pool: {get_resource: pool}, type: HTTP, delay: 5, timeout: 3, max_retries: 2}
  address:
    type: OS::Neutron::FloatingIP
    properties:
      floating_network: public
      port_id: {get_attr: [balancer, vip_port_id]}
outputs:
  pool: {value: {get_resource: pool}}
  address: {value: {get_attr: [address, floating_ip_address]}}
