# `orchweb test` runs this, and the scripts with it, each in a sandbox.
template: main.yaml
runs:
  - name: the page is built and found intact
    run_scripts: true
    expect:
      outputs:
        checksum: {$matches: "[0-9]+"}
        bytes: "78"
        editor_password: {$length: 32}
      resources:
        check:
          properties: {server: {$id_of: server}}
          attributes: {deploy_stdout: {$contains: is intact}}

  - name: another title keeps the server and the password
    parameters: {title: Goodbye}
    mock:
      build: {checksum: "1234"}
    expect:
      outputs: {checksum: "1234"}
      changes: {update: [build, check], keep: [server, editor_password]}
