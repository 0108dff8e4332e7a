explained:
  - heat:
      - "*/outputs/*.l2_adjacency"
      - "*/outputs/*.segments"
      - "*/outputs/*.dns_assignment"
      - "*/outputs/*.propagate_uplink_status"
      - "*/outputs/*.healthmonitor_id"
    row: An attribute that the cloud does not show, such as a network's `l2_adjacency` or `segments`
  - heat: ["*/outputs/*net.subnets", "*/outputs/*.pools"]
    row: An attribute that later resources change, such as a network's `subnets`
  - local: "*[./]mtu"
    row: A network's MTU
  - local: "*/objects/*/provider"
    row: A load balancer's provider
  - local: ["*/objects/*port*/status", "*/outputs/*port.status"]
    row: The status of a port or a floating IP that is in use
  - {heat: "*.console_urls/*", local: "*.console_urls/*", row: A server's `console_urls`}
  - {local: "*/image/id", row: The id of an image}
  - {local: ["*/device", "*.attachments"], row: The device of an attachment}
