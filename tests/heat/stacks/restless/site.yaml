heat_template_version: 2021-04-16
resources:
  pool:
    type: OS::Heat::AutoScalingGroup
    properties:
      min_size: 1
      max_size: 3
      desired_capacity: 1
      resource:
        type: OS::Heat::TestResource
        properties: {action_wait_secs: {delete: -1}}
  grow:
    type: OS::Heat::ScalingPolicy
    properties:
      auto_scaling_group_id: {get_resource: pool}
      adjustment_type: change_in_capacity
      scaling_adjustment: 1
  parts:
    type: OS::Heat::SoftwareComponent
    properties:
      configs: [{actions: [CREATE, UPDATE, DELETE], tool: script, config: "true"}]
  run:
    type: OS::Heat::SoftwareDeployment
    properties: {config: {get_resource: parts}, server: desk, signal_transport: NO_SIGNAL}
  script:
    type: OS::Heat::SoftwareConfig
    properties: {group: script, config: "true"}
  run_too:
    type: OS::Heat::SoftwareDeployment
    properties: {config: {get_resource: script}, server: desk, signal_transport: NO_SIGNAL}
outputs:
  facts: {value: {get_attr: [pool, refs_map]}}
