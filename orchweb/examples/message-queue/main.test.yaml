# `orchweb test` runs this. The mocks take the place of the install script.
template: main.yaml
runs:
  - name: a broker that fails blocks the gateway
    mock:
      queue.brokers.1.install: {deploy_status_code: 98, deploy_stderr: port 9100 is reserved}
    expect:
      status: CREATE_FAILED
      diagnostics:
        - {code: deployment-failed, resource: queue.brokers.1.install}
      resources:
        gateway: {status: INIT_COMPLETE}

  - name: another port reaches every broker
    parameters: {base_port: 9200}
    mock:
      queue.brokers.*.install: {endpoint: "broker:9200"}
    expect:
      outputs:
        client_settings.brokers: {$length: 3}
      resources:
        queue.brokers.*.install:
          properties: {input_values.base_port: 9200}
        gateway:
          properties: {metadata: {brokers: "broker:9200,broker:9200,broker:9200"}}

  - name: a fourth broker destroys nothing
    parameters: {base_port: 9200, broker_count: 4}
    expect:
      changes: {add: [queue.brokers.3], destroy: []}

  - name: ten brokers are refused
    parameters: {broker_count: 10}
    expect: {status: INVALID, diagnostics: [constraint]}
