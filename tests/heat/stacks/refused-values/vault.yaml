heat_template_version: wallaby
resources:
  word:
    type: OS::Heat::TestResource
    properties: {value: many}
  key:
    type: OS::Heat::RandomString
    properties:
      salt: sea
      length: {get_attr: [word, output]}
