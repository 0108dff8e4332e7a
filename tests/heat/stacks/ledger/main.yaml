heat_template_version: 2021-04-16
parameters:
  password: {type: string, hidden: true}
  title: {type: string, default: Accounts}
  clerks: {type: number, default: 2}
  salt_length: {type: number, default: 8}
resources:
  salt:
    type: OS::Heat::RandomString
    properties: {length: {get_param: salt_length}}
  sign:
    type: OS::Heat::TestResource
    properties:
      value: {get_param: title}
      update_replace_value:
        str_replace: {template: "key=KEY", params: {KEY: {get_param: password}}}
  pause:
    type: OS::Heat::Delay
    properties: {min_wait: 0}
  archive:
    type: OS::Heat::RandomString
    deletion_policy: Retain
  office:
    type: Ledger::Office
    properties:
      clerks: {get_param: clerks}
      salt: {get_attr: [salt, value]}
outputs:
  salt: {value: {get_attr: [salt, value]}}
  office: {value: {get_attr: [office, facts]}}
  id: {value: {get_param: "OS::stack_id"}}
