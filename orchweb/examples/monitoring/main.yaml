heat_template_version: 2021-04-16

description: Metrics and alerts. The stack completes, but one of its outputs cannot be worked out.

resources:
  metrics:
    type: parts/metrics.yaml

  alerts:
    type: OS::Nova::Server
    properties:
      image: debian-12
      flavor: m1.tiny
      metadata:
        store: {get_attr: [metrics, store_address]}

outputs:
  store_address:
    value: {get_attr: [metrics, store_address]}
  store_port:
    description: Passed up from parts/store.yaml, where it breaks.
    value: {get_attr: [metrics, store_port]}
