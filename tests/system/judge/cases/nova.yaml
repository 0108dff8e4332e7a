cases:
  server:
    resources:
      group: {Nova::ServerGroup: {policies: [soft-affinity]}}
      firewall: {Neutron::SecurityGroup: {}}
      vm:
        Nova::Server:
          name: web
          flavor: m1.tiny
          image: cirros
          key_name: default
          availability_zone: nova
          networks: [{network: private}]
          security_groups: [$firewall]
          scheduler_hints: {group: $group}
          metadata: {role: web, ports: [80, 443], "a b:c": 1}
          tags: [front]
          user_data: "#!/bin/sh"
          user_data_format: RAW
          user_data_update_policy: IGNORE
          flavor_update_policy: RESIZE
          image_update_policy: REBUILD
          software_config_transport: POLL_SERVER_CFN
          deployment_swift_data: {container: agents, object: web}
          config_drive: true
          diskConfig: AUTO
          admin_pass: made-up-1
          admin_user: operator
    then:
      - vm: {name: www, metadata: {role: db}, tags: [back, spare], user_data: "#!/bin/bash", flavor: m1.small}
      - suspend
      - resume
      - check
      - vm: {metadata: null, tags: null}
      - vm: {flavor: m1.tiny, flavor_update_policy: REPLACE}
  plain:
    resources:
      vm: {Nova::Server: {flavor: m1.tiny, image: cirros, networks: [{uuid: private}]}}
    then:
      - vm: {user_data: "#!/bin/sh"}
    bad:
      - vm: {flavor: m1.nosuch}
      - vm: {image: null}
      - vm: {key_name: nosuch}
      - vm: {name: " web"}
      - vm: {metadata: {"a/b": c}}
      - vm: {metadata: {long: xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx}}
      - vm: {tags: ["a,b"]}
      - vm: {security_groups: [nosuch]}
      - vm: {scheduler_hints: {group: nosuch}}
      - vm: {scheduler_hints: {group: 11111111-2222-4333-8444-555555555555}}
      - vm: {flavor_update_policy: NEVER, image_update_policy: NEVER, user_data_update_policy: NEVER}
      - vm: {user_data_format: PLAIN, software_config_transport: POST, diskConfig: NONE}
      - vm: {Nova::Server: {flavor: m1.tiny, image: cirros, user_data_format: SOFTWARE_CONFIG}, metadata: {deployments: []}}
      - vm: {networks: [{network: nosuch}]}
      - vm: {networks: [{uuid: nosuch}]}
      - vm: {networks: [{port: nosuch}]}
      - vm: {networks: [{subnet: nosuch}]}
      - vm: {networks: [{network: public}]}
      - vm: {networks: [{network: public, subnet: private-subnet}]}
      - vm: {networks: [{network: private, fixed_ip: 10.0.0.256}]}
      - vm: {networks: [{network: private, fixed_ip: 192.0.2.1}]}
      - vm: {networks: [{network: private, tag: "a/b"}]}
      - vm: {networks: [{subnet: private-subnet, floating_ip: 11111111-2222-4333-8444-555555555555}]}
      - vm: {networks: [{allocate_network: some}]}
      - vm: {networks: [{allocate_network: none}, {network: private}]}
      - vm:
          networks:
            - network: private
              port_extra_properties:
                mac_address: none
                allowed_address_pairs: [{mac_address: none, ip_address: none}]
                binding:vnic_type: none
                qos_policy: nosuch
    bad_updates:
      - vm: {metadata: {"a/b": c}}
      - vm: {flavor: m1.nosuch}
  addresses:
    resources:
      port: {Neutron::Port: {network: private, fixed_ips: [{ip_address: 10.0.0.40}]}}
      floating: {Neutron::FloatingIP: {floating_network: public, port_id: $port}}
      disk: {Cinder::Volume: {size: 1}}
      vm:
        Nova::Server:
          flavor: m1.tiny
          image: cirros
          networks: [{port: $port}]
          block_device_mapping_v2: [{volume_id: $disk, boot_index: -1}]
        depends_on: floating
  interfaces:
    resources:
      net: {Neutron::Net: {name: zone}}
      subnet: {Neutron::Subnet: {network: $net, cidr: 10.8.0.0/24, name: range}}
      floating: {Neutron::FloatingIP: {floating_network: public}}
      vm:
        Nova::Server:
          flavor: m1.tiny
          image: cirros
          networks:
            - {subnet: private-subnet, fixed_ip: 10.0.0.50, floating_ip: $floating, tag: front}
            - network: $net
              port_extra_properties:
                admin_state_up: true
                mac_address: fa:16:3e:00:00:51
                allowed_address_pairs: [{ip_address: 10.8.0.99, mac_address: fa:16:3e:00:00:52}]
                binding:vnic_type: normal
                port_security_enabled: true
                no_fixed_ips: false
                value_specs: {}
      alone: {Nova::Server: {flavor: m1.tiny, image: cirros, networks: [{allocate_network: none}]}}
    then:
      - alone: {networks: [{subnet: $subnet, fixed_ip: 10.8.0.60}]}
      - alone: {networks: [{network: private}]}
  disks:
    resources:
      root: {Cinder::Volume: {size: 1, image: cirros}}
      data: {Cinder::Volume: {size: 2}}
      old:
        Nova::Server:
          flavor: m1.tiny
          image: cirros
          networks: [{allocate_network: none}]
          block_device_mapping: [{volume_id: $data, device_name: vdb, volume_size: 2, delete_on_termination: false}]
      new:
        Nova::Server:
          flavor: m1.tiny
          networks: [{allocate_network: none}]
          block_device_mapping_v2:
            - {volume_id: $root, device_name: vda, device_type: disk, disk_bus: virtio, boot_index: 0}
            - {image: cirros, volume_size: 3, volume_type: __DEFAULT__, boot_index: -1, delete_on_termination: true}
            - {image_id: cirros, volume_size: 4, boot_index: 1, delete_on_termination: true}
    bad:
      - new: {block_device_mapping_v2: [{volume_id: $data}]}
      - new: {block_device_mapping_v2: [{volume_id: nosuch}]}
      - new: {block_device_mapping_v2: [{snapshot_id: nosuch}]}
      - new: {block_device_mapping_v2: [{image: cirros}]}
      - new: {block_device_mapping_v2: [{image_id: cirros, volume_size: 1, volume_type: nosuch}]}
      - new: {block_device_mapping_v2: [{volume_id: $root, volume_type: __DEFAULT__}]}
      - new: {block_device_mapping_v2: [{volume_id: $root}, {volume_id: $data, boot_index: 2}]}
      # These have no volume, since Nova refuses them only after it has reserved that, and never lets it go.
      - new: {image: cirros, block_device_mapping_v2: [{swap_size: 64}]}
      - new: {image: cirros, block_device_mapping_v2: [{ephemeral_size: 1}]}
      - new: {block_device_mapping_v2: [{volume_id: $root, device_type: tape, disk_bus: none}, {ephemeral_format: none}]}
      - old: {block_device_mapping: [{volume_id: nosuch, device_name: vdb}]}
      - old: {block_device_mapping: [{snapshot_id: nosuch, device_name: vdb}]}
  image-passed-over:
    resources:
      root: {Cinder::Volume: {size: 1, image: cirros}}
      vm:
        Nova::Server:
          flavor: m1.tiny
          image: cirros
          networks: [{allocate_network: none}]
          block_device_mapping: [{volume_id: $root, device_name: vda}]
  local-disks:
    admin: true
    resources:
      flavor: {Nova::Flavor: {vcpus: 1, ram: 512, disk: 1, swap: 64, ephemeral: 1, is_public: false}}
      vm:
        Nova::Server:
          flavor: $flavor
          user_data_format: RAW  # An administrator is shown the user data, which each engine wraps in its own way.
          image: cirros
          networks: [{allocate_network: none}]
          block_device_mapping_v2: [{swap_size: 64}, {ephemeral_size: 1, ephemeral_format: ext4}]
  qos:
    admin: true
    resources:
      net: {Neutron::Net: {}}
      subnet: {Neutron::Subnet: {network: $net, cidr: 10.8.0.0/24}}
      policy: {Neutron::QoSPolicy: {}}
      vm: {Nova::Server: {flavor: m1.tiny, image: cirros, networks: [{subnet: $subnet, port_extra_properties: {qos_policy: $policy}}]}}
  personality:
    resources:
      vm: {Nova::Server: {flavor: m1.tiny, image: cirros, networks: [{allocate_network: none}], personality: {/etc/motd: Hello.}}}
  key:
    sample: true
    resources:
      key: {Nova::KeyPair: {name: ann@example.com, public_key: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB, type: ssh, save_private_key: true}}
    then:
      - key: {name: bob}
    bad:
      - key: {name: "a/b"}
      - key: {name: ""}
      - key: {public_key: ssh-ed25519 AAAA}
      - key: {type: x509}
      - key: {type: pgp}
  group:
    resources:
      group: {Nova::ServerGroup: {name: apart, policies: [anti-affinity], rules: {max_server_per_host: 2}}}
    then:
      - group: {policies: [affinity], rules: null}
    bad:
      - group: {policies: [apart]}
      - group: {policies: [affinity]}
      - group: {rules: {max_server_per_host: 0}}
explained:
  - {case: image-passed-over, heat: "*/objects/vm/image", row: "A server has an `image`, and a volume on vda in `block_device_mapping`"}
  - {case: personality, heat: create/verdict, row: A server's `personality`}
  - heat: "*.addresses/*/version"
    row: The `version` in a server's `addresses`
  - {case: group, heat: "*/objects/group/name", local: "*/objects/group/name", row: A server group's `name`}
  - {case: plain/bad-networks-5, local: create/verdict, row: "What only an administrator may do, such as sharing a network"}
  - case: addresses
    heat: "*/outputs/port.*"
    row: An attribute that later resources change, such as a network's `subnets`
  - {local: "*/floating/status", row: The status of a port or a floating IP that is in use}
  - {local: "*/outputs/vm.instance_name", row: A server's `instance_name`}
  - {case: qos, heat: create/verdict, row: A `qos_policy` in a server's `port_extra_properties`}
untried:
  Nova::KeyPair.user: orchweb refuses it.
  Nova::Server.reservation_id: orchweb refuses it, and so does Nova.
  good Nova::Server.*.propagate_uplink_status: The peer's Neutron lacks the extension.
  good Nova::Server.*.snapshot_id: No type makes a volume's snapshot.
