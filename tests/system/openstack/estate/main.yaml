heat_template_version: 2021-04-16
parameters:
  size: {type: number, default: 1}
  count: {type: number, default: 2}
  address: {type: string, default: 10.77.0.200}
  word: {type: string, default: hello}
  zone: {type: string, default: ""}
  motto: {type: string, hidden: true}
resources:
  net: {type: OS::Neutron::Net}
  subnet:
    type: OS::Neutron::Subnet
    properties: {network: {get_resource: net}, cidr: 10.77.0.0/24, allocation_pools: [{start: 10.77.0.2, end: 10.77.0.99}]}
  door:
    type: OS::Neutron::Port
    properties:
      network: {get_resource: net}
      fixed_ips: [{subnet: {get_resource: subnet}, ip_address: {get_param: address}}]
  key:
    type: OS::Nova::KeyPair
    properties:
      name: {get_param: "OS::stack_name"}
      public_key: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIGtqUm/99RU367P+5Tb1PlNubqfsR91Yw2VH+NUTV7Gl
  password: {type: OS::Heat::RandomString}
  house:
    type: house.yaml
    properties:
      subnet: {get_resource: subnet}
      word: {get_param: word}
      key: {get_resource: key}
      size: {get_param: size}
      greeting: {list_join: [" ", [{get_param: motto}, {get_attr: [password, value]}]]}
  sheds:
    type: OS::Heat::ResourceGroup
    properties:
      count: {get_param: count}
      resource_def: {type: OS::Cinder::Volume, properties: {size: 1, availability_zone: {get_param: zone}}}
outputs:
  password: {value: {get_attr: [password, value]}}
  key: {value: {get_resource: key}}
  address: {value: {get_attr: [house, address]}}
  sheds: {value: {get_attr: [sheds, refs]}}
