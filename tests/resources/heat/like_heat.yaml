# Real Heat 27 gave this stack the outputs in like_heat.json, and the export in like_heat_export.json.
heat_template_version: 2021-04-16
resources:
  group:
    type: OS::Heat::ResourceGroup
    properties:
      count: 2
      index_var: __n__
      removal_policies: [{resource_list: [0]}]
      resource_def: {type: OS::Heat::Value, properties: {value: {name: node-__n__, ports: [22, __n__]}}}
  delays:
    type: OS::Heat::ResourceGroup
    properties: {count: 2, resource_def: {type: OS::Heat::Delay}}
  empty:
    type: OS::Heat::ResourceGroup
    properties: {count: 0, resource_def: {type: OS::Heat::Value, properties: {value: 1}}}
  chain:
    type: OS::Heat::ResourceChain
    properties:
      resources: [OS::Heat::Value, OS::Heat::None]
      resource_properties: {value: {key: "%index%"}}
  delay_chain:
    type: OS::Heat::ResourceChain
    properties: {resources: [OS::Heat::Delay, OS::Heat::Delay], concurrent: true}
  scaling:
    type: OS::Heat::AutoScalingGroup
    properties:
      min_size: 2
      max_size: 3
      resource: {type: OS::Heat::Value, properties: {value: {key: same}}}
  cloud:
    type: OS::Heat::CloudConfig
    properties:
      cloud_config:
        write_files: [{path: /etc/motd, permissions: "0644", content: "two\nlines\n"}]
        bootcmd: [[echo, é], "yes"]
        package_update: true
        final_message: a long line that goes on and on and on, well past the eighty columns at which YAML folds
        nothing: null
  no_cloud: {type: OS::Heat::CloudConfig}
  no_config: {type: OS::Heat::SoftwareConfig}
  structured:
    type: OS::Heat::StructuredConfig
    properties: {config: {a: [{get_input: x}]}, outputs: [{name: result}]}
  component:
    type: OS::Heat::SoftwareComponent
    properties: {configs: [{tool: script, config: "true"}]}
  message:
    type: OS::Heat::MultipartMime
    properties:
      parts:
        - {config: {get_resource: no_cloud}, filename: cloud-config.txt}
        - {config: é, subtype: x-shellscript}
  deployment:
    type: OS::Heat::StructuredDeployment
    properties: {server: s, config: {get_resource: structured}, signal_transport: NO_SIGNAL}
  never_sent:
    type: OS::Heat::SoftwareDeployment
    properties: {server: s, actions: [SUSPEND], signal_transport: NO_SIGNAL}
  deployments:
    type: OS::Heat::StructuredDeployments
    properties: {servers: {a: s, b: t}, config: {get_resource: structured}, signal_transport: NO_SIGNAL}
outputs:
  group_list: {value: {get_attr: [group, value, name]}}
  group_map: {value: {get_attr: [group, attributes, value, ports, 1]}}
  group_member: {value: {get_attr: [group, resource.2.value, name]}}
  group_member_apart: {value: {get_attr: [group, resource.2, value, name]}}
  group_removed: {value: {get_attr: [group, removed_rsrc_list]}}
  group_removed_member: {value: {get_attr: [group, resource.0.value]}}
  group_no_attribute: {value: {get_attr: [group, attributes]}}
  refs: {value: {get_attr: [delays, refs]}}
  refs_item: {value: {get_attr: [delays, refs, 1]}}
  refs_map: {value: {get_attr: [delays, refs_map]}}
  refs_map_ignores_path: {value: {get_attr: [delays, refs_map, "1"]}}
  member_id: {value: {get_attr: [delays, resource.1]}}
  empty: {value: [{get_attr: [empty, refs]}, {get_attr: [empty, refs_map]}, {get_attr: [empty, value]}]}
  chain_list: {value: {get_attr: [chain, value]}}
  chain_map: {value: {get_attr: [chain, attributes, value, key]}}
  chain_member: {value: {get_attr: [chain, resource.0.value]}}
  chain_refs: {value: [{get_attr: [delay_chain, refs]}, {get_attr: [delay_chain, resource.1]}]}
  scaling_size: {value: {get_attr: [scaling, current_size]}}
  scaling_list: {value: {get_attr: [scaling, outputs_list, value, key]}}
  scaling_map: {value: {yaql: {expression: $.data.values(), data: {get_attr: [scaling, outputs, value]}}}}
  scaling_member: {value: [{get_attr: [scaling, resource.1.value]}, {get_attr: [scaling, resource.-1, value]}]}
  scaling_no_member: {value: {get_attr: [scaling, resource.2.value]}}
  scaling_no_attribute: {value: {get_attr: [scaling, value]}}
  cloud: {value: {get_attr: [cloud, config]}}
  no_cloud: {value: {get_attr: [no_cloud, config]}}
  no_config: {value: {get_attr: [no_config, config]}}
  structured: {value: {get_attr: [structured, config]}}
  component: {value: {get_attr: [component, config]}}
  message:
    value:
      yaql: {expression: "regex('={15}[0-9]+==').replace($.data, 'B')", data: {get_attr: [message, config]}}
  deployment: {value: [{get_attr: [deployment, result]}, {get_attr: [deployment, deploy_stdout]}]}
  never_sent: {value: {get_resource: never_sent}}
  deployments: {value: [{get_attr: [deployments, deploy_stdouts]}, {get_attr: [deployments, result]}]}
  all_of_deployment: {value: {get_attr: [deployment]}}
