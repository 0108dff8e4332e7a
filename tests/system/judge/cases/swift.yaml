cases:
  container:
    sample: true
    resources:
      plain: {Swift::Container: {}}
      site:
        Swift::Container:
          name: site
          X-Container-Read: ".r:*,.rlistings"
          X-Container-Write: "*:*"
          X-Container-Meta: {Web-Index: index.html, Count: 3}
          X-Account-Meta: {Team: web}
          PurgeOnDelete: true
    then:
      - site: {name: other}
      - check
    bad:
      - site: {X-Container-Write: ".r:*"}

explained:
  - heat: ["*/outputs/*URL", "*/outputs/*.DomainName"]
    sometimes: true
    row: A container's URL is the first thing asked of Swift
  - local: ["*/account_url", "*/outputs/*URL", "*/outputs/*.DomainName", "*/accept-ranges", "*/content-*", "*/vary", "*/x-storage-policy"]
    row: The URL of a container or a secret, and Swift's own headers
