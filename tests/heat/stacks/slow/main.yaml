heat_template_version: wallaby
resources:
  kitchen: {type: kitchen.yaml}
  dinner: {type: OS::Heat::None, depends_on: kitchen}
