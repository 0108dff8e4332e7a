heat_template_version: 2021-04-16

description: A shop whose parts are chosen by an environment.

resources:
  database:
    type: Shop::Database

  storefront:
    type: Shop::Host
    properties:
      role: storefront
      peer: {get_attr: [database, address]}

outputs:
  storefront:
    value: {get_attr: [storefront, label]}
  database:
    description: Its stage and flavor come from the environment, two templates down.
    value: {get_attr: [database, label]}
