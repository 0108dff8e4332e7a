heat_template_version: wallaby
resources:
  web.pool:
    type: OS::Heat::AutoScalingGroup
    properties:
      min_size: 2
      max_size: 2
      resource: {type: member.yaml}
