cases:
  chain:
    sample: true
    resources:
      balancer:
        Octavia::LoadBalancer:
          {name: one, description: first, vip_subnet: private-subnet, vip_address: 10.0.0.50, admin_state_up: false,
           tenant_id: $project}
      listener:
        Octavia::Listener:
          {name: one, description: first, loadbalancer: $balancer, protocol: HTTP, protocol_port: 80,
           connection_limit: 10, allowed_cidrs: [10.1.0.0/16], admin_state_up: false, tenant_id: $project}
      pool:
        Octavia::Pool:
          {name: one, description: first, listener: $listener, protocol: HTTP, lb_algorithm: ROUND_ROBIN,
           session_persistence: {type: APP_COOKIE, cookie_name: who}, tls_enabled: true, admin_state_up: false}
      member:
        Octavia::PoolMember:
          {pool: $pool, address: 10.0.0.60, protocol_port: 8080, subnet: private-subnet, weight: 5,
           monitor_address: 10.0.0.61, monitor_port: 8081, admin_state_up: false, tags: [a]}
      monitor:
        Octavia::HealthMonitor:
          {pool: $pool, type: HTTP, delay: 5, timeout: 3, max_retries: 2, http_method: HEAD, url_path: /up,
           expected_codes: 200-204, admin_state_up: false, tenant_id: $project}
    then:
      - balancer: {name: two, description: second, admin_state_up: true}
        listener: {name: two, description: second, connection_limit: 20, allowed_cidrs: [10.2.0.0/16], admin_state_up: true}
        pool:
          {name: two, description: second, lb_algorithm: SOURCE_IP, session_persistence: {type: SOURCE_IP},
           tls_enabled: false, admin_state_up: true}
        member: {weight: 0, admin_state_up: true, tags: [b]}
        monitor: {delay: 6, timeout: 4, max_retries: 3, http_method: GET, url_path: /ok, expected_codes: "200,202", admin_state_up: true}

  forgets:
    resources:
      balancer: {Octavia::LoadBalancer: {name: one, description: first, vip_subnet: private-subnet}}
      listener:
        Octavia::Listener:
          {name: one, loadbalancer: $balancer, protocol: HTTP, protocol_port: 80, connection_limit: 10,
           allowed_cidrs: [10.1.0.0/16]}
      pool:
        Octavia::Pool:
          {name: one, listener: $listener, protocol: HTTP, lb_algorithm: ROUND_ROBIN, session_persistence: {type: HTTP_COOKIE}}
      member: {Octavia::PoolMember: {pool: $pool, address: 10.0.0.60, protocol_port: 80, weight: 5, tags: [a]}}
      monitor:
        Octavia::HealthMonitor:
          {pool: $pool, type: HTTP, delay: 5, timeout: 3, max_retries: 2, http_method: HEAD, url_path: /up, expected_codes: "204"}
    then:
      - balancer: {name: null, description: null}
        listener: {name: null, connection_limit: null, allowed_cidrs: null}
        pool: {name: null, session_persistence: null}
        member: {weight: null, tags: null}
        monitor: {http_method: null, url_path: null, expected_codes: null}

  shared-pools:
    resources:
      balancer: {Octavia::LoadBalancer: {vip_subnet: private-subnet}}
      first: {Octavia::Pool: {loadbalancer: $balancer, protocol: TCP, lb_algorithm: LEAST_CONNECTIONS}}
      second: {Octavia::Pool: {loadbalancer: $balancer, protocol: PROXY, lb_algorithm: SOURCE_IP_PORT}}
      tcp: {Octavia::Listener: {loadbalancer: $balancer, protocol: TCP, protocol_port: 53, default_pool: $first}}
      udp: {Octavia::Listener: {loadbalancer: $balancer, protocol: UDP, protocol_port: 53}}
      tls:
        Octavia::Listener:
          {loadbalancer: $balancer, protocol: TERMINATED_HTTPS, protocol_port: 443, default_tls_container_ref: main,
           sni_container_refs: [other]}
      member: {Octavia::PoolMember: {pool: $first, address: 10.0.0.60, protocol_port: 53}}
      monitor: {Octavia::HealthMonitor: {pool: $first, type: PING, delay: 5, timeout: 3, max_retries: 2}}
    then:
      - tcp: {default_pool: $second}
        udp: {protocol_port: 54}
        tls: {default_tls_container_ref: renewed, sni_container_refs: [another]}
        member: {address: 10.0.0.61}
        monitor: {pool: $second}
      - tcp: {default_pool: null}

  plain:
    resources:
      balancer: {Octavia::LoadBalancer: {vip_subnet: private-subnet, provider: noop}}
      listener: {Octavia::Listener: {loadbalancer: $balancer, protocol: HTTP, protocol_port: 80}}
      pool: {Octavia::Pool: {loadbalancer: $balancer, protocol: HTTP, lb_algorithm: ROUND_ROBIN}}
      member: {Octavia::PoolMember: {pool: $pool, address: 10.0.0.60, protocol_port: 80}}
      monitor: {Octavia::HealthMonitor: {pool: $pool, type: HTTP, delay: 5, timeout: 3, max_retries: 2}}
    bad:
      - balancer: {vip_subnet: no-such-subnet}
      - balancer: {vip_address: nowhere}
      - balancer: {vip_address: 10.9.0.50}
      - balancer: {flavor: no-such-flavor}
      - listener: {loadbalancer: no-such-balancer}
      - listener: {protocol: FTP}
      - listener: {protocol: PROXY}
      - listener: {protocol: TERMINATED_HTTPS}
      - listener: {protocol_port: 0}
      - listener: {default_pool: no-such-pool}
      - listener: {default_pool: $pool, protocol: HTTPS}
      - listener: {connection_limit: -2}
      - listener: {allowed_cidrs: [anywhere]}
      - listener: {allowed_cidrs: ["fd00::/8"]}
      - listener: {default_tls_container_ref: main}
      - pool: {listener: no-such-listener}
      - pool: {loadbalancer: no-such-balancer}
      - pool: {loadbalancer: null}
      - pool: {protocol: FTP}
      - pool: {protocol: TERMINATED_HTTPS}
      - pool: {protocol: TCP, listener: $listener, loadbalancer: null}
      - pool: {lb_algorithm: RANDOM}
      - pool: {session_persistence: {type: NAME}}
      - pool: {session_persistence: {type: APP_COOKIE}}
      - pool: {session_persistence: {type: SOURCE_IP, cookie_name: who}}
      - pool: {session_persistence: {type: HTTP_COOKIE, cookie_name: who}}
      - pool: {session_persistence: {type: APP_COOKIE, cookie_name: who is it}}
      - pool: {session_persistence: {type: HTTP_COOKIE}, protocol: UDP}
      - member: {pool: no-such-pool}
      - member: {address: nowhere}
      - member: {protocol_port: 65536}
      - member: {subnet: no-such-subnet}
      - member: {weight: 257}
      - member: {monitor_address: nowhere}
      - member: {monitor_port: 0}
      - monitor: {pool: no-such-pool}
      - monitor: {type: SMTP}
      - monitor: {type: UDP-CONNECT}
      - {monitor: {type: PING}, pool: {protocol: UDP}}
      - monitor: {delay: -1}
      - monitor: {timeout: -1}
      - monitor: {max_retries: 11}
      - monitor: {http_method: FETCH}
      - monitor: {url_path: up}
      - monitor: {url_path: /up, type: TCP}
      - monitor: {expected_codes: 2xx}

  clash:
    minutes: 1
    resources:
      balancer: {Octavia::LoadBalancer: {vip_subnet: private-subnet}}
      listener: {Octavia::Listener: {loadbalancer: $balancer, protocol: HTTP, protocol_port: 80}}
    bad:
      - twin: {Octavia::Listener: {protocol_port: 80, protocol: TCP, loadbalancer: $balancer}, depends_on: listener}

explained:
  - case: forgets
    heat: [update1/objects/*/name, update1/objects/pool/session_persistence, update1/objects/member/tags]
    row: An update takes away a property of one of Octavia's types, such as `name`, `tags` or `session_persistence`
  - case: shared-pools
    heat: ["*/outputs/*.listeners", "update*/outputs/first.healthmonitor_id"]
    row: An attribute that later resources change, such as a network's `subnets`

untried:
  good Octavia::LoadBalancer.flavor: The peer's Octavia has no flavors.
  good Octavia::LoadBalancer.availability_zone: The peer's Octavia has no availability zones.
