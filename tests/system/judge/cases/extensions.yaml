cases:
  provider:
    alone: true
    admin: true
    resources:
      vlan:
        Neutron::ProviderNet: {name: one, network_type: vlan, physical_network: physnet1, segmentation_id: 3901, shared: false,
          admin_state_up: false, port_security_enabled: false, tags: [a], tenant_id: $project}
      subnet: {Neutron::Subnet: {network: $vlan, cidr: 10.8.0.0/24}}
      tunnel: {Neutron::ProviderNet: {network_type: vxlan, segmentation_id: 70001, shared: false, router_external: true}}
    then:
      - vlan: {name: two, admin_state_up: true, port_security_enabled: true, tags: [b], segmentation_id: 3902}
        tunnel: {router_external: null}
      - check
  provider-bad:
    admin: true
    resources:
      net: {Neutron::ProviderNet: {network_type: vxlan, shared: false}}
    bad:
      - net: {network_type: token-ring}
      - net: {physical_network: physnet1}
      - net: {network_type: flat}
      - net: {network_type: flat, physical_network: physnet1, segmentation_id: 5}
      - net: {network_type: vlan, segmentation_id: 5}
      - net: {network_type: vlan, physical_network: physnet1, segmentation_id: 4095}
      - net: {segmentation_id: five}
      - net: {dns_domain: no-final-dot}
    bad_updates:
      - net: {network_type: vlan, physical_network: physnet1}
  trunk:
    resources:
      net: {Neutron::Net: {}}
      parent: {Neutron::Port: {network: $net}}
      red: {Neutron::Port: {network: $net}}
      blue: {Neutron::Port: {network: $net}}
      trunk:
        Neutron::Trunk:
          port: $parent
          sub_ports: [{port: $red, segmentation_type: vlan, segmentation_id: 1}]
    then:
      - trunk:
          name: one
          description: Two VLANs
          admin_state_up: true
          sub_ports: [{port: $blue, segmentation_type: vlan, segmentation_id: 1}, {port: $red, segmentation_type: vlan, segmentation_id: 4094}]
      - trunk: {name: null, sub_ports: null}
    bad:
      - trunk: {port: nowhere}
      - trunk: {sub_ports: [{port: nowhere, segmentation_type: vlan, segmentation_id: 1}]}
      - trunk: {sub_ports: [{port: $parent, segmentation_type: vlan, segmentation_id: 1}]}
      - trunk: {sub_ports: [{port: $red, segmentation_type: vxlan, segmentation_id: 1}]}
      - trunk: {sub_ports: [{port: $red, segmentation_type: vlan, segmentation_id: 4095}]}
      - trunk: {sub_ports: [{port: $red, segmentation_type: vlan, segmentation_id: 1}, {port: $blue, segmentation_type: vlan, segmentation_id: 1}]}
    bad_updates:
      - trunk: {port: $blue}
  qos:
    admin: true
    resources:
      qos: {Neutron::QoSPolicy: {name: one, description: Slow, shared: false, tenant_id: $project}}
      limit: {Neutron::QoSBandwidthLimitRule: {policy: $qos, max_kbps: 1000}}
      mark: {Neutron::QoSDscpMarkingRule: {policy: $qos, dscp_mark: 0}, depends_on: limit}
      floor: {Neutron::QoSMinimumBandwidthRule: {policy: $qos, min_kbps: 100}, depends_on: mark}
      rate: {Neutron::QoSMinimumPacketRateRule: {policy: $qos, min_kpps: 5}, depends_on: floor}
      other: {Neutron::QoSPolicy: {}}
      net: {Neutron::Net: {qos_policy: $other}}
      port: {Neutron::Port: {network: $net, qos_policy: $other}}
    then:
      - qos: {name: two, description: Slower}
        limit: {max_kbps: 500, max_burst_kbps: 50, direction: ingress}
        mark: {dscp_mark: 56}
        floor: {min_kbps: 200, direction: ingress}
        rate: {min_kpps: 6, direction: any}
      - {mark: {policy: $other}, port: {qos_policy: null}, net: {qos_policy: null}, limit: {max_burst_kbps: null}}
      - check
    bad:
      - limit: {policy: nowhere, max_kbps: 1}
      - limit: {max_kbps: -1}
      - limit: {max_kbps: 2147483648}
      - limit: {max_burst_kbps: -1}
      - limit: {direction: any}
      - limit: {tenant_id: $project}
      - mark: {dscp_mark: 42}
      - mark: {policy: nowhere}
      - floor: {min_kbps: -1}
      - floor: {min_kbps: 1001}
      - floor: {direction: any}
      - floor: {policy: nowhere}
      - rate: {min_kpps: -1}
      - rate: {direction: up}
      - rate: {policy: nowhere}
      - twin: {Neutron::QoSBandwidthLimitRule: {policy: $qos, max_kbps: 1000}, depends_on: limit}
      - twin: {Neutron::QoSMinimumPacketRateRule: {policy: $qos, min_kpps: 1, direction: any}, depends_on: rate}
  rbac:
    resources:
      net: {Neutron::Net: {name: lent}}
      group: {Neutron::SecurityGroup: {}}
      share:
        Neutron::RBACPolicy: {object_type: network, object_id: lent, action: access_as_shared, target_tenant: bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb, tenant_id: $project}
        depends_on: net
      lend: {Neutron::RBACPolicy: {object_type: security_group, object_id: $group, action: access_as_shared, target_tenant: bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb}}
    then:
      - share: {target_tenant: cccccccccccccccccccccccccccccccc}
      - share: {action: access_as_external}
      - check
    bad:
      - lend: {object_type: port}
      - lend: {action: access_as_owner}
      - lend: {action: access_as_external}
      - lend: {object_id: nowhere}
      - lend: {target_tenant: them}
      - twin:
          Neutron::RBACPolicy: {object_type: security_group, object_id: $group, action: access_as_shared, target_tenant: bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb}
          depends_on: lend
  subnet-pool:
    resources:
      pool: {Neutron::SubnetPool: {prefixes: [10.64.0.0/24, 10.64.1.0/24, 10.65.0.0/26], default_prefixlen: 26, tenant_id: $project}}
      net: {Neutron::Net: {}}
      first: {Neutron::Subnet: {network: $net, subnetpool: $pool}}
      second: {Neutron::Subnet: {network: $net, subnetpool: $pool, prefixlen: 25}, depends_on: first}
      six: {Neutron::SubnetPool: {prefixes: ["fd00:5::/48"]}}
    then:
      - pool: {name: one, prefixes: [10.64.0.0/15], default_quota: 999, min_prefixlen: 20, max_prefixlen: 28, tags: [a]}
      - check
    bad:
      - pool: {prefixes: []}
      - pool: {prefixes: [10.64.0.0]}
      - pool: {prefixes: [10.64.0.0/24, "fd00::/48"]}
      - pool: {address_scope: nowhere}
      - pool: {default_quota: -1}
      - pool: {default_prefixlen: 4}
      - pool: {min_prefixlen: 27}
      - pool: {max_prefixlen: 33}
      - {first: {prefixlen: 20}}
      - {first: {ip_version: 6}}
      - {pool: {default_quota: 32}, first: {prefixlen: 26}}
    bad_updates:
      - pool: {prefixes: [10.64.0.0/24]}
  shared-pool:
    alone: true
    admin: true
    resources:
      pool: {Neutron::SubnetPool: {prefixes: ["fd00:6::/48"], shared: true, is_default: true}}
    then:
      - pool: {is_default: false}
      - pool: {shared: false}
  routes:
    resources:
      net: {Neutron::Net: {}}
      subnet: {Neutron::Subnet: {network: $net, cidr: 10.8.0.0/24}}
      router: {Neutron::Router: {}}
      interface: {Neutron::RouterInterface: {router: $router, subnet: $subnet}}
      route: {Neutron::ExtraRoute: {router_id: $router, destination: 10.1.0.0/24, nexthop: 10.8.0.9}, depends_on: interface}
      set:
        Neutron::ExtraRouteSet:
          router: $router
          routes: [{destination: 10.2.0.0/24, nexthop: 10.8.0.9}, {destination: 10.3.0.0/24, nexthop: 10.8.0.9}]
        depends_on: route
    then:
      - route: {nexthop: 10.8.0.10}
        set: {routes: [{destination: 10.3.0.0/24, nexthop: 10.8.0.9}, {destination: 0.0.0.0/0, nexthop: 10.8.0.11}]}
      - set: {routes: null}
    bad:
      - route: {router_id: nowhere}
      - route: {destination: everywhere}
      - route: {nexthop: 10.9.0.9}
      - route: {nexthop: 10.8.0.1}
      - set: {router: nowhere}
      - set: {routes: [{destination: 10.2.0.0, nexthop: 10.8.0.9}]}
      - set: {routes: [{destination: 10.2.0.0/24, nexthop: next}]}
      - set: {routes: [{destination: 10.1.0.0/24, nexthop: 10.8.0.9}]}
  forwarding:
    resources:
      door: {Neutron::FloatingIP: {floating_network: public}}
      port: {Neutron::Port: {network: private, fixed_ips: [{ip_address: 10.0.0.71}]}}
      other: {Neutron::Port: {network: private, fixed_ips: [{ip_address: 10.0.0.72}]}}
      ssh:
        Neutron::FloatingIPPortForward:
          {floating_ip: $door, protocol: tcp, external_port: 2222, internal_port: $port, internal_ip_address: 10.0.0.71, internal_port_number: 22}
      dns:
        Neutron::FloatingIPPortForward:
          {floating_ip: $door.floating_ip_address, protocol: udp, external_port: 53, internal_port: $port, internal_ip_address: 10.0.0.71, internal_port_number: 53}
        depends_on: ssh
    then:
      - ssh: {protocol: udp, external_port: 2223, internal_port: $other, internal_ip_address: 10.0.0.72, internal_port_number: 23}
      - check
    bad:
      - ssh: {floating_ip: nowhere}
      - ssh: {protocol: gre}
      - ssh: {protocol: icmp6}
      - ssh: {external_port: 0}
      - ssh: {internal_port: nowhere}
      - ssh: {internal_ip_address: 10.0.0}
      - ssh: {internal_ip_address: 10.0.0.73}
      - ssh: {internal_port_number: 65536}
      - ssh: {internal_port_number: null}
      - dns: {protocol: tcp, external_port: 2222}
      - dns: {protocol: tcp, internal_port_number: 22}
      - {door: {port_id: $other}, ssh: {protocol: tcp}}
explained:
  - {case: forwarding, heat: check2/verdict, row: A port forwarding names its floating IP by the address}
  - {case: trunk/bad-update-port, heat: update1/verdict, row: A trunk's `port` changes}
  - {case: provider, heat: "*/outputs/vlan.subnets", row: &later "An attribute that later resources change, such as a network's `subnets`"}
  - {case: qos, heat: "*/outputs/*.rules*", row: *later}
untried:
  good Neutron::QoS*Rule.tenant_id: The peer's Neutron refuses it, whoever sends it.
  good Neutron::SubnetPool.address_scope: No type that orchweb builds makes one. tests/system/openstack does.
