cases:
  net:
    sample: true
    resources:
      plain: {Neutron::Net: {}}
      net:
        Neutron::Net:
          {name: one, admin_state_up: false, port_security_enabled: false, shared: false, tags: [a, b],
           value_specs: {mtu: 1400}, tenant_id: $project}
      port: {Neutron::Port: {network: $net}}
    then:
      - net: {name: two, admin_state_up: true, port_security_enabled: true, tags: [b, c], value_specs: {mtu: 1300}}
        plain: {tenant_id: $project}
      - net: {name: null, tags: null, value_specs: null}
    bad:
      - net: {dns_domain: no-final-dot}
      - net: {qos_policy: no-such-policy}
      - net: {value_specs: {name: twice}}
      - net: {tags: [a, a]}
      - net: {name: &long "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef\
          0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef\
          0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"}
      - net: {tags: [*long]}

  net-forgets-port-security:
    resources:
      net: {Neutron::Net: {port_security_enabled: false}}
    then:
      - net: {port_security_enabled: null}

  net-shared:
    admin: true
    alone: true
    resources:
      net: {Neutron::Net: {shared: true}}
    then:
      - net: {shared: false}

  needs-admin:
    resources:
      net: {Neutron::Net: {}}
    bad:
      - net: {shared: true}
      - net: {value_specs: {no_such_field: 1}}

  subnet:
    resources:
      net: {Neutron::Net: {}}
      plain: {Neutron::Subnet: {network: $net, cidr: 10.1.0.0/24}}
      subnet:
        Neutron::Subnet:
          name: one
          network: $net
          cidr: 10.2.0.0/24
          gateway_ip: 10.2.0.254
          enable_dhcp: false
          dns_nameservers: [10.2.0.9, 10.2.0.8]
          allocation_pools: [{start: 10.2.0.10, end: 10.2.0.19}, {start: 10.2.0.30, end: 10.2.0.39}]
          host_routes: [{destination: 10.9.0.0/16, nexthop: 10.2.0.7}]
          tags: [a]
          value_specs: {description: first}
          tenant_id: $project
      old: {Neutron::Subnet: {network_id: $net, cidr: 10.3.0.77/24, gateway_ip: ""}}
      auto: {Neutron::Subnet: {network: $net, cidr: 10.4.0.0/24, gateway_ip: auto, allocation_pools: []}}
      unset: {Neutron::Subnet: {network: $net, cidr: 10.5.0.0/24, gateway_ip: $null}}
      outside: {Neutron::Subnet: {network: $net, cidr: 10.6.0.0/24, gateway_ip: 10.7.0.1}}
      pair: {Neutron::Subnet: {network: $net, cidr: 10.8.0.0/31, enable_dhcp: false, gateway_ip: ""}}
      six: {Neutron::Subnet: {network: $net, cidr: "fd00:1::/64", ip_version: 6}}
      slaac:
        Neutron::Subnet: {network: $net, cidr: "FD00:2:0::/64", ip_version: 6, ipv6_ra_mode: slaac, ipv6_address_mode: slaac}
    then:
      - subnet:
          name: two
          gateway_ip: 10.2.0.1
          enable_dhcp: true
          dns_nameservers: [10.2.0.8]
          allocation_pools: [{start: 10.2.0.100, end: 10.2.0.199}]
          host_routes: []
          tags: [b]
          value_specs: {description: second}
        plain: {cidr: 10.10.0.0/24}
        old: {network_id: null, network: $net}
        outside: {gateway_ip: ""}
      - subnet: {name: null, dns_nameservers: null, allocation_pools: null, tags: null}

  subnet-refused:
    resources:
      plain: {Neutron::Subnet: {network: private, cidr: 10.1.0.0/24}}
      slaac: {Neutron::Subnet: {network: private, cidr: "fd00:2::/64", ip_version: 6, ipv6_ra_mode: slaac}}
    bad:
      - plain: {network: no-such-network}
      - plain: {network_id: no-such-network, network: null}
      - plain: {network_id: private}
      - plain: {cidr: 10.1.0.0/33}
      - plain: {cidr: 10.1.0.0/31}
      - plain: {cidr: "fd00::/64"}
      - plain: {cidr: 224.1.0.0/24}
      - plain: {cidr: 0.0.0.0/0, enable_dhcp: false}
      - plain: {cidr: null}
      - plain: {subnetpool: no-such-pool, cidr: null}
      - plain: {prefixlen: -1}
      - plain: {prefixlen: 24}
      - plain: {ip_version: 5}
      - plain: {gateway_ip: nowhere}
      - plain: {gateway_ip: 10.1.0.255}
      - plain: {gateway_ip: "fd00::1"}
      - plain: {gateway_ip: 10.1.0.15, allocation_pools: [{start: 10.1.0.10, end: 10.1.0.20}]}
      - plain: {dns_nameservers: [dns.example]}
      - plain: {dns_nameservers: [10.1.0.8, 10.1.0.8]}
      - plain: {dns_nameservers: ["fd00::8"]}
      - plain: {allocation_pools: [{start: first, end: last}]}
      - plain: {allocation_pools: [{start: 10.1.0.20, end: 10.1.0.10}]}
      - plain: {allocation_pools: [{start: 10.1.0.10, end: 10.1.0.255}]}
      - plain: {allocation_pools: [{start: 10.1.0.10, end: 10.1.0.20}, {start: 10.1.0.20, end: 10.1.0.30}]}
      - plain: {host_routes: [{destination: far, nexthop: near}]}
      - plain: {host_routes: [{destination: "fd00::/64", nexthop: 10.1.0.7}]}
      - plain: {host_routes: [&route {destination: 10.9.0.0/16, nexthop: 10.1.0.7}, *route]}
      - plain: {ipv6_ra_mode: slaac}
      - slaac: {ipv6_address_mode: dhcpv6-stateful}
      - slaac: {cidr: "fd00:2::/80"}
      - slaac: {enable_dhcp: false}
      - plain: {cidr: 10.0.0.128/25}
      - {slaac: {network: $net}, net: {Neutron::Net: {value_specs: {mtu: 1200}}}}
    bad_updates:
      - plain: {gateway_ip: 10.1.0.50}
      - plain: {cidr: 10.1.0.0/23}

  subnet-forgets:
    resources:
      net: {Neutron::Net: {}}
      subnet: {Neutron::Subnet: {network: $net, cidr: 10.2.0.0/24, gateway_ip: 10.2.0.254, host_routes: [*route]}}
    then:
      - subnet: {host_routes: null}
      - subnet: {gateway_ip: null}

  port:
    resources:
      net: {Neutron::Net: {}}
      four: {Neutron::Subnet: {network: $net, cidr: 10.1.0.0/16}}
      six: {Neutron::Subnet: {network: $net, cidr: "fd00:1::/64", ip_version: 6, ipv6_address_mode: slaac}}
      group: {Neutron::SecurityGroup: {}}
      plain: {Neutron::Port: {network: private}}
      dual: {Neutron::Port: {network_id: $net}}
      port:
        Neutron::Port:
          name: one
          network: $net
          fixed_ips: [{subnet: $four, ip_address: 10.1.7.50}, {ip_address: 10.1.7.51}]
          security_groups: [$group, default]
          mac_address: "fa:16:3e:00:00:01"
          allowed_address_pairs: [{ip_address: 10.1.8.0/24}, {ip_address: 10.1.9.1, mac_address: "fa:16:3e:00:00:02"}]
          admin_state_up: false
          device_id: something
          device_owner: someone
          tags: [a]
          value_specs: {description: first}
      old: {Neutron::Port: {network: $net, fixed_ips: [{subnet_id: $four}], port_security_enabled: false}}
      bare: {Neutron::Port: {network: $net, no_fixed_ips: true, security_groups: [], "binding:vnic_type": direct}}
      always: {Neutron::Port: {network: private, fixed_ips: [], replacement_policy: REPLACE_ALWAYS}}
    then:
      - port:
          name: two
          fixed_ips: [{ip_address: 10.1.7.52}]
          security_groups: [$group]
          allowed_address_pairs: [{ip_address: 10.1.8.1}]
          admin_state_up: true
          device_id: other
          device_owner: another
          tags: [b]
          value_specs: {description: second}
        old: {port_security_enabled: true}
        bare: {no_fixed_ips: false, fixed_ips: [{subnet: $four}], "binding:vnic_type": normal}
        plain: {network: $net}
      - port: {name: null, security_groups: null, allowed_address_pairs: null, device_id: null, device_owner: null, tags: null}
        dual: {mac_address: "fa:16:3e:00:00:03"}
        old: {fixed_ips: null, no_fixed_ips: true}
      - port: {mac_address: "fa:16:3e:00:00:04"}
    bad:
      - plain: {network: no-such-network}
      - plain: {network_id: no-such-network, network: null}
      - plain: {network: null}
      - plain: {fixed_ips: [{subnet: no-such-subnet}]}
      - plain: {fixed_ips: [{subnet_id: no-such-subnet}]}
      - plain: {fixed_ips: [{subnet: $four}]}
      - plain: {fixed_ips: [{ip_address: 10.0.0}]}
      - plain: {fixed_ips: [{ip_address: 10.9.0.5}]}
      - plain: {fixed_ips: [{ip_address: 10.0.0.255}]}
      - plain: {fixed_ips: [{ip_address: 10.0.0.1}]}
      - plain: {fixed_ips: [{ip_address: 10.0.0.50}, {ip_address: 10.0.0.50}]}
      - dual: {fixed_ips: [{subnet: $six, ip_address: "fd00:1::50"}]}
      - plain: {no_fixed_ips: true, fixed_ips: [{ip_address: 10.0.0.50}]}
      - plain: {security_groups: [no-such-group]}
      - plain: {port_security_enabled: false, security_groups: [default]}
      - plain: {port_security_enabled: false, allowed_address_pairs: [{ip_address: 10.0.0.50}]}
      - plain: {mac_address: not-a-mac}
      - plain: {mac_address: "00:00:00:00:00:00"}
      - plain: {mac_address: "fa:16:3e:00:00:01"}
        twin: {Neutron::Port: {mac_address: "fa:16:3e:00:00:01", network: private}, depends_on: plain}
      - plain: {allowed_address_pairs: [{ip_address: anywhere, mac_address: not-a-mac}]}
      - plain: {allowed_address_pairs: [{ip_address: 10.0.0.50}, {ip_address: 10.0.0.50}]}
      - plain: {"binding:vnic_type": wireless}
      - plain: {replacement_policy: NEVER}
      - plain: {dns_name: not_a_name}
      - plain: {qos_policy: no-such-policy}
    bad_updates:
      - plain: {port_security_enabled: false}

  router:
    resources:
      net: {Neutron::Net: {}}
      first: {Neutron::Subnet: {network: $net, cidr: 10.1.0.0/16}}
      second: {Neutron::Subnet: {network: $net, cidr: 10.2.0.0/16}}
      third: {Neutron::Subnet: {network: $net, cidr: 10.3.0.0/16}}
      fourth: {Neutron::Subnet: {network: $net, cidr: 10.4.0.0/16}}
      port: {Neutron::Port: {network: $net, fixed_ips: [{subnet: $third, ip_address: 10.3.7.50}]}}
      old_port: {Neutron::Port: {network: $net, fixed_ips: [{subnet: $fourth, ip_address: 10.4.7.50}]}}
      plain: {Neutron::Router: {}}
      router:
        Neutron::Router:
          {name: one, admin_state_up: false, external_gateway_info: {network: public}, tags: [a],
           value_specs: {description: first}, tenant_id: $project}
      by_subnet: {Neutron::RouterInterface: {router: $router, subnet: $first}}
      old: {Neutron::RouterInterface: {router_id: $router, subnet_id: $second}}
      by_port: {Neutron::RouterInterface: {router: $plain, port: $port}}
      old_by_port: {Neutron::RouterInterface: {router: $plain, port_id: $old_port}}
    then:
      - router: {name: two, admin_state_up: true, tags: [b], value_specs: {description: second}}
        plain: {external_gateway_info: {network: public}}
        old: {router_id: null, subnet_id: null, router: $router, subnet: $second}
      - router: {name: null, external_gateway_info: null, tags: null}
        by_subnet: null

  router-refused:
    resources:
      first: {Neutron::Subnet: {network: private, cidr: 10.1.0.0/16}}
      port: {Neutron::Port: {network: private, fixed_ips: [{subnet: private-subnet}]}}
      plain: {Neutron::Router: {}}
      by_subnet: {Neutron::RouterInterface: {router: $plain, subnet: $first}}
      by_port: {Neutron::RouterInterface: {router: $plain, port: $port}}
    bad:
      - plain: {external_gateway_info: {network: no-such-network}}
      - plain: {external_gateway_info: {network: private}}
      - plain: {external_gateway_info: {enable_snat: true}}
      - plain: {external_gateway_info: {network: public, external_fixed_ips: [{ip_address: nowhere}]}}
      - plain: {external_gateway_info: {network: public, external_fixed_ips: [{subnet: no-such-subnet}]}}
      - plain: {distributed: true, ha: true}
      - by_subnet: {router: no-such-router}
      - by_subnet: {router_id: no-such-router, router: null}
      - by_subnet: {subnet: no-such-subnet}
      - by_subnet: {subnet_id: no-such-subnet, subnet: null}
      - by_subnet: {subnet: null}
      - by_subnet: {subnet: private-subnet}
      - by_subnet: {port: $port}
      - by_port: {port: no-such-port}
      - by_port: {port_id: no-such-port, port: null}
      - {first: {gateway_ip: ""}, by_subnet: {}}
      - {port: {no_fixed_ips: true, fixed_ips: null}, by_port: {}}
    bad_updates:
      - {first: {gateway_ip: ""}, by_subnet: {}}

  gateway:
    resources:
      first: {Neutron::Router: {}}
      second: {Neutron::Router: {}}
      gateway: {Neutron::RouterGateway: {router_id: $first, network: public}}
      old: {Neutron::RouterGateway: {router_id: $second, network_id: public}}
    then:
      - old: null
    bad:
      - gateway: {router_id: no-such-router}
      - gateway: {network: no-such-network}
      - gateway: {network: private}
      - old: {network_id: no-such-network}

  external:
    admin: true
    alone: true
    resources:
      net: {Neutron::Net: {value_specs: {"router:external": true}}}
      subnet: {Neutron::Subnet: {network: $net, cidr: 198.18.0.0/16}}
      router:
        Neutron::Router:
          external_gateway_info:
            {network: $net, enable_snat: false, external_fixed_ips: [{subnet: $subnet, ip_address: 198.18.7.50}]}
          distributed: false
          ha: false
      floating: {Neutron::FloatingIP: {floating_network: $net, floating_subnet: $subnet, floating_ip_address: 198.18.7.60}}
    then:
      - router: {external_gateway_info: {network: $net, enable_snat: true, external_fixed_ips: [{ip_address: 198.18.7.51}]}}
        floating: {floating_ip_address: 198.18.7.61}
    bad:
      - floating: {floating_ip_address: 198.19.0.5}
      - floating: {floating_subnet: $inner, floating_ip_address: null}
        inside: {Neutron::Net: {}}
        inner: {Neutron::Subnet: {network: $inside, cidr: 10.1.0.0/24}}

  floating-ip:
    sample: true
    resources:
      first: {Neutron::Port: {network: private, fixed_ips: [{ip_address: 10.0.0.50}, {ip_address: 10.0.0.51}]}}
      second: {Neutron::Port: {network: private, fixed_ips: [{ip_address: 10.0.0.60}]}}
      plain: {Neutron::FloatingIP: {floating_network: public, value_specs: {description: first}}}
      bound: {Neutron::FloatingIP: {floating_network_id: public, port_id: $first, fixed_ip_address: 10.0.0.51}}
    then:
      - bound: {fixed_ip_address: 10.0.0.50}
        plain: {port_id: $second}
      - bound: {port_id: null, fixed_ip_address: null}
        plain: {value_specs: {description: second}, port_id: null}

  floating-ip-refused:
    resources:
      port: {Neutron::Port: {network: private}}
      floating: {Neutron::FloatingIP: {floating_network: public, port_id: $port}}
    bad:
      - floating: {floating_network: no-such-network}
      - floating: {floating_network: private}
      - floating: {floating_network_id: no-such-network, floating_network: null}
      - floating: {floating_subnet: no-such-subnet}
      - floating: {floating_ip_address: nowhere}
      - floating: {port_id: no-such-port}
      - floating: {fixed_ip_address: nowhere}
      - floating: {fixed_ip_address: 10.0.0.1}
      - floating: {fixed_ip_address: 10.0.0.50, port_id: null}
      - floating: {dns_name: ends.with.a.dot.}
      - floating: {dns_domain: no-final-dot}
      - twin: {Neutron::FloatingIP: {port_id: $port, floating_network: public}, depends_on: floating}
      - net: {Neutron::Net: {name: unrouted}}
        subnet: {Neutron::Subnet: {network: $net, cidr: 10.1.0.0/16}}
        port: {network: $net}
        floating: {}
      - {port: {no_fixed_ips: true}, floating: {}}

  association:
    resources:
      first: {Neutron::Port: {network: private, fixed_ips: [{ip_address: 10.0.0.50}, {ip_address: 10.0.0.51}]}}
      second: {Neutron::Port: {network: private, fixed_ips: [{ip_address: 10.0.0.60}]}}
      floating: {Neutron::FloatingIP: {floating_network: public}}
      other: {Neutron::FloatingIP: {floating_network: public}}
      link: {Neutron::FloatingIPAssociation: {floatingip_id: $floating, port_id: $first, fixed_ip_address: 10.0.0.51}}
    then:
      - link: {port_id: $second, fixed_ip_address: 10.0.0.60}
      - link: {floatingip_id: $other}
      - link: null
    bad:
      - link: {floatingip_id: no-such-address}
      - link: {port_id: no-such-port}
      - link: {fixed_ip_address: nowhere}
      - link: {fixed_ip_address: null}

  security-group:
    sample: true
    resources:
      plain: {Neutron::SecurityGroup: {}}
      group:
        Neutron::SecurityGroup:
          name: one
          description: first
          stateful: false
          rules:
            - &ssh {protocol: tcp, port_range_min: 22, port_range_max: 22, remote_ip_prefix: 10.1.0.0/16, description: ssh}
            - {protocol: tcp, port_range_min: 1, port_range_max: 65535, remote_ip_prefix: 0.0.0.0/0}
            - {protocol: "17", port_range_min: 53, port_range_max: 53, remote_ip_prefix: 10.2.3.4/16}
            - {protocol: icmp, port_range_min: 8, port_range_max: 0}
            - {protocol: icmp, ethertype: IPv6, remote_ip_prefix: "::/0"}
            - {protocol: vrrp, remote_mode: remote_group_id}
            - {remote_mode: remote_group_id, remote_group_id: $plain}
            - {protocol: gre, remote_group_id: $plain}
    then:
      - group: {name: two, description: second, stateful: true, rules: [*ssh, {direction: egress, protocol: udp}]}
      - group: {name: null, rules: null}

  security-group-refused:
    resources:
      group: {Neutron::SecurityGroup: {description: first}}
    then:
      - group: {description: null}
    bad:
      - group: {name: default}
      - group: {rules: [{direction: sideways}]}
      - group: {rules: [{ethertype: IPv5}]}
      - group: {rules: [{remote_mode: anyone}]}
      - group: {rules: [{remote_ip_prefix: anywhere}]}
      - group: {rules: [{remote_mode: remote_group_id, remote_group_id: no-such-group}]}
      - group: {rules: [{protocol: tcp, port_range_min: -1, port_range_max: 65536}]}
      - group: {rules: [{protocol: tcp, port_range_min: 443, port_range_max: 80}]}
      - group: {rules: [{protocol: "6", port_range_min: 0, port_range_max: 80}]}
      - group: {rules: [{protocol: sctp, port_range_min: 80}]}
      - group: {rules: [{port_range_min: 80, port_range_max: 80}]}
      - group: {rules: [{protocol: gre, port_range_min: 80, port_range_max: 80}]}
      - group: {rules: [{protocol: icmp, port_range_min: 256}]}
      - group: {rules: [{protocol: icmp, port_range_max: 0}]}
      - group: {rules: [{protocol: http}]}
      - group: {rules: [{protocol: icmpv6}]}
      - group: {rules: [{remote_ip_prefix: "::/0"}]}
      - group: {rules: [{remote_ip_prefix: 0.0.0.0/0}, {remote_ip_prefix: "::/0"}]}
      - group: {rules: [{direction: egress, remote_ip_prefix: "::/0"}]}
      - group: {rules: [{}, {port_range_min: 1, port_range_max: 65535}]}
      - group: {rules: [*ssh, *ssh]}
    bad_updates:
      - group: {rules: [{direction: egress, ethertype: IPv6, remote_ip_prefix: 0.0.0.0/0}]}
      - group: {stateful: false}
        port: {Neutron::Port: {network: private, security_groups: [$group, default]}}

  security-group-capitals:
    resources:
      group: {Neutron::SecurityGroup: {rules: [{protocol: TCP}]}}

  rule:
    resources:
      group: {Neutron::SecurityGroup: {}}
      plain: {Neutron::SecurityGroupRule: {security_group: $group}}
      rule:
        Neutron::SecurityGroupRule:
          {security_group: $group, direction: egress, ethertype: IPv6, protocol: udp, port_range_min: 53,
           port_range_max: 54, remote_ip_prefix: "fd00::/8", description: first}
      remote: {Neutron::SecurityGroupRule: {security_group: $group, protocol: icmp, remote_group: default}}
    then:
      - {rule: {port_range_max: 55}, remote: {remote_group: $group}}
    bad:
      - plain: {security_group: no-such-group}
      - plain: {direction: sideways}
      - plain: {ethertype: IPv5}
      - plain: {protocol: http}
      - plain: {port_range_min: 443, port_range_max: 80}
      - plain: {port_range_max: 65536}
      - plain: {remote_ip_prefix: anywhere}
      - plain: {remote_ip_prefix: "::/0"}
      - plain: {remote_group: no-such-group}
      - remote: {remote_ip_prefix: 10.1.0.0/16}
      - twin: {Neutron::SecurityGroupRule: {protocol: "6", remote_ip_prefix: 0.0.0.0/0, security_group: $group}, depends_on: plain}

explained:
  - case: net-forgets-port-security
    heat: update1/verdict
    row: &null An update takes away a property that the cloud needs a value for, such as `port_security_enabled` or a `description`
  - {case: security-group-refused, heat: update1/verdict, row: *null}
  - {case: subnet-forgets, heat: "update2/*gateway_ip", row: An update takes a subnet's `gateway_ip` away}
  - {case: subnet, heat: "update2/*allocation_pools", row: An update takes a subnet's `allocation_pools` away}
  - case: router*
    heat: ["*/outputs/*port.device_id", "*/outputs/*port.device_owner"]
    row: An attribute that later resources change, such as a network's `subnets`
  - case: router-refused/bad-port
    heat: create/verdict
    row: Properties that exclude each other, such as an interface's `subnet` and `port`, both come from resources
  - {case: association, heat: "*/outputs/link.(ref)", row: The id of a `FloatingIPAssociation`}
  - case: security-group-capitals
    heat: create/verdict
    row: A rule's `protocol` is in capitals, or is `any`, `ip`, `ipip` or `hopopt`
  - {local: "*[./]status", row: The status of a port or a floating IP that is in use}
  - {case: needs-admin/bad-shared, local: create/verdict, row: "What only an administrator may do, such as sharing a network"}
  - {case: needs-admin/bad-value_specs, local: create/verdict, row: A field in `value_specs` that Neutron lacks}
  - case: port/bad-fixed_ips-7
    local: create/verdict
    row: &gateway The gateway address of `private-subnet`
  - {case: router-refused/bad-subnet-3, local: create/verdict, row: *gateway}
  - {case: "security-group-refused/bad-rules-19", heat: create/verdict, row: &twice A security group has the same rule twice}
  - {case: security-group-refused/bad-rules-20, heat: create/verdict, row: *twice}

untried:
  good Neutron::*.dns_*e: The peer's Neutron has no DNS extension.
  good Neutron::*.dns_domain: The peer's Neutron has no DNS extension.
  good Neutron::*.availability_zone_hints: Zones come from agents, and the peer runs none.
  good Neutron::Net.dhcp_agent_ids: The peer runs no agent, and orchweb refuses the property.
  good Neutron::Router.l3_agent_id*: The peer runs no agent, and orchweb refuses the property.
  good Neutron::Subnet.segment: The peer's Neutron has no segments.
  good Neutron::Port.propagate_uplink_status: The peer's Neutron lacks that extension.
