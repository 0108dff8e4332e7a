heat_template_version: wallaby
description: Three nodes join a cluster, each by a script. The test plays their servers.

parameters:
  password: {type: string, hidden: true, default: unused-default}
  size: {type: number, default: 2}

resources:
  cluster:
    type: OS::Heat::ResourceGroup
    properties:
      count: {get_param: size}
      resource_def:
        type: Shop::Node
        properties:
          password: {get_param: password}
  salt:
    type: OS::Heat::RandomString
  announce:
    type: OS::Heat::Value
    properties:
      value: {get_attr: [cluster, refs]}

outputs:
  announcement: {value: {get_attr: [announce, value]}}
  salt: {value: {get_attr: [salt, value]}}
  size: {value: {get_param: size}}
