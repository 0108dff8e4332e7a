heat_template_version: wallaby
resources:
  salad: {type: OS::Heat::None}
  roast:
    type: OS::Heat::TestResource
    properties: {wait_secs: 600}
