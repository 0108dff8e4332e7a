heat_template_version: wallaby
resources:
  vault: {type: vault.yaml}
