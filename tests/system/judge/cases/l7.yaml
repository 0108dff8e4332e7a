cases:
  policies:
    resources:
      lb: {Octavia::LoadBalancer: {vip_subnet: private-subnet}}
      listener: {Octavia::Listener: {loadbalancer: $lb, protocol: HTTP, protocol_port: 80}}
      pool: {Octavia::Pool: {loadbalancer: $lb, protocol: HTTP, lb_algorithm: ROUND_ROBIN}, depends_on: listener}
      reject: {Octavia::L7Policy: {listener: $listener, action: REJECT}}
      away:
        Octavia::L7Policy:
          {listener: $listener, name: one, description: Moved, action: REDIRECT_TO_URL, redirect_url: "https://127.0.0.1/shop", position: 1, admin_state_up: false}
        depends_on: [reject, pool]
      rule: {Octavia::L7Rule: {l7policy: $reject, type: HEADER, key: X-Bot, compare_type: EQUAL_TO, value: "yes", invert: true}}
    then:
      - away: {name: two, description: Pooled, action: REDIRECT_TO_POOL, redirect_url: null, redirect_pool: $pool, position: 2, admin_state_up: true}
        rule: {type: PATH, key: null, compare_type: REGEX, value: "^/a+", invert: false, admin_state_up: false}
      - away: {action: REJECT, redirect_pool: null}
        rule: {l7policy: $away}
    bad:
      - reject: {listener: nowhere}
      - reject: {action: ACCEPT}
      - reject: {action: REDIRECT_TO_POOL}
      - reject: {redirect_pool: nowhere, action: REDIRECT_TO_POOL}
      - reject: {redirect_url: "https://127.0.0.1/shop"}
      - reject: {redirect_url: shop, action: REDIRECT_TO_URL}
      - reject: {position: 0}
      - rule: {l7policy: nowhere}
      - rule: {type: BODY}
      - rule: {key: null}
      - rule: {key: two words}
      - rule: {compare_type: LIKE}
      - rule: {compare_type: CONTAINS, type: FILE_TYPE}
      - rule: {value: two words}
      - rule: {value: "(", compare_type: REGEX}
explained:
  - {heat: "*/outputs/*.rules", row: "An attribute that later resources change, such as a network's `subnets`"}
