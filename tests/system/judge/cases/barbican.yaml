cases:
  secret:
    sample: true
    resources:
      text: {Barbican::Secret: {name: password, payload: correct horse, secret_type: passphrase}}
      key:
        Barbican::Secret:
          name: key
          payload: c2l4dGVlbiBieXRlIGtleQ==
          payload_content_type: application/octet-stream
          payload_content_encoding: base64
          secret_type: symmetric
          algorithm: aes
          bit_length: 128
          mode: cbc
          expiration: "2099-01-01T00:00:00"
    then:
      - text: {payload: battery staple}
    bad:
      - text: {payload: ""}
      - text: {secret_type: password}
      - text: {payload_content_type: text/html}
      - text: {payload_content_encoding: base64}
      - key: {payload: a}
      - key: {payload: null}
      - key: {payload_content_encoding: hex}
      - key: {payload_content_encoding: null}
      - key: {bit_length: -1}
      - key: {bit_length: 0}
      - key: {expiration: "2001-01-01T00:00:00"}

explained:
  - local: ["*/objects/*/id", "*/objects/*/secret_ref", "*/outputs/*.(ref)"]
    row: The URL of a container or a secret, and Swift's own headers
