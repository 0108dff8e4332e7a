heat_template_version: 2021-04-16
parameters:
  flavor: {type: string, default: m1.tiny}
  size: {type: number, default: 1}
  sheds: {type: number, default: 2}
  door: {type: string, default: 10.77.0.200}
  word: {type: string, default: hello}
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
      fixed_ips: [{subnet: {get_resource: subnet}, ip_address: {get_param: door}}]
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
      door: {get_resource: door}
      key: {get_resource: key}
      flavor: {get_param: flavor}
      size: {get_param: size}
      greeting: {list_join: [" ", [{get_param: word}, {get_param: motto}, {get_attr: [password, value]}]]}
  sheds:
    type: OS::Heat::ResourceGroup
    properties:
      count: {get_param: sheds}
      resource_def: {type: OS::Cinder::Volume, properties: {size: 1}}
outputs:
  password: {value: {get_attr: [password, value]}}
  key: {value: {get_resource: key}}
  address: {value: {get_attr: [house, address]}}
  sheds: {value: {get_attr: [sheds, refs]}}
