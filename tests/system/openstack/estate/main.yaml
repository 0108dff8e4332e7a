heat_template_version: 2021-04-16
parameters:
  flavor: {type: string, default: m1.tiny}
  size: {type: number, default: 1}
  motto: {type: string, hidden: true}
resources:
  net: {type: OS::Neutron::Net}
  subnet:
    type: OS::Neutron::Subnet
    properties: {network: {get_resource: net}, cidr: 10.77.0.0/24}
  key:
    type: OS::Nova::KeyPair
    properties: {name: {get_param: "OS::stack_name"}, save_private_key: true}
  password: {type: OS::Heat::RandomString}
  house:
    type: house.yaml
    properties:
      subnet: {get_resource: subnet}
      key: {get_resource: key}
      flavor: {get_param: flavor}
      size: {get_param: size}
      greeting: {list_join: [" ", [{get_param: motto}, {get_attr: [password, value]}]]}
  sheds:
    type: OS::Heat::ResourceGroup
    properties:
      count: 2
      resource_def: {type: OS::Cinder::Volume, properties: {size: 1}}
outputs:
  password: {value: {get_attr: [password, value]}}
  private_key: {value: {get_attr: [key, private_key]}}
  address: {value: {get_attr: [house, address]}}
  sheds: {value: {get_attr: [sheds, refs]}}
