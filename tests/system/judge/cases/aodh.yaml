cases:
  alarms:
    resources:
      one:
        Aodh::GnocchiResourcesAlarm:
          <<:
          - &common
            description: Too hot
            enabled: false
            severity: moderate
            repeat_actions: false
            alarm_actions: ["https://pager.invalid/alarm", ""]
            ok_actions: ["https://pager.invalid/ok"]
            insufficient_data_actions: ["https://pager.invalid/unknown"]
            time_constraints: [{name: nights, description: After hours, start: 0 23 * * *, duration: 3600, timezone: Europe/Paris}]
          - &gnocchi {threshold: 50, comparison_operator: gt, aggregation_method: mean, granularity: 300, evaluation_periods: 2}
          metric: cpu
          resource_type: instance
          resource_id: vm
      many:
        Aodh::GnocchiAggregationByResourcesAlarm: {<<: [*common, *gnocchi], metric: cpu, resource_type: instance, query: '{"=": {"server_group": "web"}}'}
      metrics: {Aodh::GnocchiAggregationByMetricsAlarm: {<<: [*common, *gnocchi], metrics: [a, b]}}
      query: {Aodh::PrometheusAlarm: {<<: *common, query: up, threshold: 0.5, comparison_operator: lt}}
      event: {Aodh::EventAlarm: {<<: *common, event_type: compute.*, query: [{field: traits.vcpus, op: ge, value: 2, type: integer}]}}
      either:
        Aodh::CompositeAlarm:
          <<: *common
          composite_rule:
            operator: or
            rules:
              - {<<: *gnocchi, type: gnocchi_aggregation_by_metrics_threshold, metrics: [a]}
              - {<<: *gnocchi, type: gnocchi_aggregation_by_metrics_threshold, metrics: [b]}
      plain: {Aodh::EventAlarm: {}}
    then:
      - {one: {threshold: 70, metric: memory}, many: {severity: critical}, event: {event_type: volume.*}, either: {enabled: true}}
      - {metrics: {alarm_actions: null}, query: {time_constraints: null}}
      - suspend
    bad:
      - one: {severity: fatal}
      - one: {comparison_operator: above}
      - one: {aggregation_method: avg}
      - one: {aggregation_method: null}
      - one: {granularity: 0}
      - one: {alarm_actions: [scale_up]}
      - one: {time_constraints: [{name: a, start: nightly, duration: 1}]}
      - one: {time_constraints: [{name: a, start: 0 23 * * *, duration: -1}]}
      - one: {time_constraints: [{name: a, start: 0 23 * * *, duration: 1, timezone: Mars}]}
      - many: {query: web}
      - many: {comparison_operator: above}
      - metrics: {comparison_operator: above}
      - query: {comparison_operator: above}
      - event: {query: [{field: a, op: like, value: b}]}
      - event: {query: [{field: a, op: eq, value: b, type: text}]}
      - either: {composite_rule: {operator: xor, rules: [{}, {}]}}
      - either: {composite_rule: {operator: or, rules: [{}]}}

  members:
    resources:
      balancer: {Octavia::LoadBalancer: {vip_subnet: private-subnet}}
      pool: {Octavia::Pool: {loadbalancer: $balancer, protocol: HTTP, lb_algorithm: ROUND_ROBIN}}
      monitor: {Octavia::HealthMonitor: {pool: $pool, type: TCP, delay: 5, timeout: 5, max_retries: 3}}
      alarm: {Aodh::LBMemberHealthAlarm: {<<: *common, pool: $pool, stack: shop, autoscaling_group_id: web}}
    then:
      - alarm: {autoscaling_group_id: api}
      - alarm: {stack: other}
    bad:
      - alarm: {pool: no-such-pool}

explained:
  - {case: alarms, heat: "*/objects/either/*_actions", row: A `CompositeAlarm` is updated}
  - {case: alarms, heat: suspend3/objects/many/*/query, row: An alarm with a Gnocchi query is suspended or resumed}
  - case: alarms
    local: ["*/objects/many/*/query", "*/objects/either/composite_rule/*"]
    row: An alarm's Gnocchi query, and its composite rules

untried:
  Aodh::*_queues: The peer has no Zaqar.
  bad Aodh::*.severity: Every alarm has the same, and one has a bad value.
  bad Aodh::*.time_constraints.*: Every alarm has the same, and one has bad values.
