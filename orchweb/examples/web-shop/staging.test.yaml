# `orchweb test` runs this.
template: main.yaml
environments: [environments/staging.yaml]
runs:
  - name: the environment reaches every level
    expect:
      outputs:
        storefront: staging storefront on m1.tiny
        database: staging database on m1.tiny
      resources:
        database.primary.server:
          properties: {flavor: m1.tiny, metadata.stage: staging}
      diagnostics: []

  - name: a failed update is rolled back
    fail: [storefront.server]
    rollback: true
    expect:
      status: ROLLBACK_COMPLETE
      diagnostics: [staged-failure]
      changes: {destroy: []}
