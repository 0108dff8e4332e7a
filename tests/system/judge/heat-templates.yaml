# For `make judge ARGS="--outside PATH --explained THIS"`, on the folder `hot` of OpenStack's heat-templates.
explained:
  - {case: "*/F18/NovaInstanceWithCinderVolume_Native", heat: create/verdict, row: &none A server names no network}
  - {case: "*/F18/WordPress_Native", heat: create/verdict, row: *none}
  - {case: "*/F20/WordPress_2_Instances", heat: create/verdict, row: *none}
  - {case: "*/F20/WordPress_Native", heat: create/verdict, row: *none}
  - {case: "*/chef-server", heat: create/verdict, row: *none}
  - {case: "*/hello_world", heat: create/verdict, row: *none}
  - {case: "*/resource_group/server_with_volumes", heat: create/verdict, row: *none}
  - {case: "*/server_console", heat: create/verdict, row: *none}
  - {case: "*/example-cloud-init", heat: create/verdict, row: *none}
  - {case: "*/server_console", local: "create/outputs/all_console_urls/*", row: A server's `console_urls`}
  - {case: "*/external_resource", heat: create/verdict, row: An `external_id` that the cloud does not have}
  - {case: "*/autoscaling", local: "*/cpu_alarm_*/query", row: "An alarm's Gnocchi query, and its composite rules"}
  - {case: "*/autoscaling", local: "*/lb_floating/status", row: &down The status of a port or a floating IP that is in use}
  - {case: "*/servers_in_existing_neutron_net", local: "*_floating_ip/status", row: *down}
  - {case: "*/servers_in_new_neutron_net", local: "*_floating_ip/status", row: *down}
  - case: "*/servers_in_*_neutron_net"
    heat: "*/objects/server?/addresses/*"
    local: "*/objects/server?/addresses/*"
    sometimes: true
    row: A floating IP in Nova's own record of a server
  - case: "*/servers_in_new_neutron_net"
    local: ["*ip_address", "*/outputs/*_private_ip"]
    sometimes: true
    row: The address that a port is given
  - case: "*/swift"
    heat: [create/outputs/WebsiteURL, create/outputs/DomainName]
    sometimes: true
    row: A container's URL is the first thing asked of Swift
  - case: "*/swift"
    local: ["*/account_url", "*/outputs/WebsiteURL", "*/outputs/DomainName", "*/accept-ranges", "*/content-*", "*/vary", "*/x-storage-policy"]
    row: The URL of a container or a secret, and Swift's own headers
