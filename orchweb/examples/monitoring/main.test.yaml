# `orchweb test` runs this. It pins the mistake in parts/store.yaml down, and so fails once that is mended.
template: main.yaml
runs:
  - name: the stack completes with a broken output
    mock:
      metrics.store.server: {first_address: 192.0.2.7}
    expect:
      outputs: {store_address: 192.0.2.7, store_port: null}
      diagnostics:
        - {code: bad-argument, severity: warning, file: parts/store.yaml}
      resources:
        alerts:
          properties: {metadata: {store: 192.0.2.7}}

  - name: strict mode refuses it
    strict: true
    expect: {status: INVALID, diagnostics: [bad-argument]}
