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
