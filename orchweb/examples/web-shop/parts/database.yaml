heat_template_version: 2021-04-16

description: The database, and its backups if the environment wants them.

resources:
  primary:
    type: Shop::Host
    properties:
      role: database

  backups:
    type: Shop::Backups
    properties:
      role: backups
      peer: {get_attr: [primary, address]}

outputs:
  address:
    value: {get_attr: [primary, address]}
  label:
    value: {get_attr: [primary, label]}
