heat_template_version: 2021-04-16
parameters:
  flavor: {type: string, default: m1.tiny}
  size: {type: number, default: 1}
  count: {type: number, default: 3}
  algorithm: {type: string, default: ROUND_ROBIN}
resources:
  network:
    type: network.yaml
  balancer:
    type: balancer.yaml
    properties:
      subnet: {get_attr: [network, subnet]}
      algorithm: {get_param: algorithm}
  nodes:
    type: OS::Heat::ResourceGroup
    properties:
      count: {get_param: count}
      resource_def:
        type: node.yaml
        properties:
          flavor: {get_param: flavor}
          network: {get_attr: [network, network]}
          subnet: {get_attr: [network, subnet]}
          group: {get_attr: [network, group]}
          pool: {get_attr: [balancer, pool]}
  data:
    type: OS::Cinder::Volume
    properties:
      size: {get_param: size}
  attachment:
    type: OS::Cinder::VolumeAttachment
    properties:
      volume_id: {get_resource: data}
      instance_uuid: {get_attr: [nodes, resource.0.server]}
outputs:
  address: {value: {get_attr: [balancer, address]}}
  nodes: {value: {get_attr: [nodes, address]}}
