heat_template_version: 2021-04-16

description: The time-series store.

resources:
  server:
    type: OS::Nova::Server
    properties:
      image: debian-12
      flavor: m1.large

outputs:
  address:
    value: {get_attr: [server, first_address]}
  port:
    # The mistake: an address has no port in it.
    value:
      str_split: [":", {get_attr: [server, first_address]}, 1]
