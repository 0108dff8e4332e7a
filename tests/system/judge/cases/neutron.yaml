cases:
  net:
    sample: true
    resources:
      plain: {Neutron::Net: {}}
      net:
        Neutron::Net: {name: one, admin_state_up: false, port_security_enabled: false, tags: [a, b], value_specs: {mtu: 1400}}
      subnet: {Neutron::Subnet: {network: $net, cidr: 10.8.0.0/20}}
      port: {Neutron::Port: {network: $net}}
    then:
      - net: {name: two, admin_state_up: true, port_security_enabled: true, tags: [b, c], value_specs: {mtu: 1300}}
      - net: {name: null, port_security_enabled: null, tags: null, value_specs: null}
    bad:
      - net: {dns_domain: no-final-dot}
      - net: {value_specs: {mtu: 9999999}}
