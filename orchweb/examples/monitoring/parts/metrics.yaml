heat_template_version: 2021-04-16

description: A store, and the collector that fills it.

resources:
  store:
    type: store.yaml

  collector:
    type: OS::Nova::Server
    properties:
      image: debian-12
      flavor: m1.small
      metadata:
        store: {get_attr: [store, address]}

outputs:
  store_address:
    value: {get_attr: [store, address]}
  store_port:
    value: {get_attr: [store, port]}
