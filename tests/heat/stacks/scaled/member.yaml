heat_template_version: wallaby
resources:
  warm: {type: OS::Heat::None}
  warm_up:
    type: OS::Heat::TestResource
    properties: {fail: true}
