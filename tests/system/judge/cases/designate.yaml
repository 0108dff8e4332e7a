cases:
  zone:
    alone: true
    resources:
      zone: {Designate::Zone: {name: judged.example., email: dns@judged.example, ttl: 600, description: Ours, type: PRIMARY, attributes: {tier: gold}}}
      www: {Designate::RecordSet: {zone: $zone, name: www, type: A, records: [192.0.2.1], ttl: 60, description: Web}}
      mail: {Designate::RecordSet: {zone: $zone, name: judged.example., type: MX, records: [10 mail.judged.example.]}}
      unnamed: {Designate::RecordSet: {zone: $zone, type: TXT, records: [hello]}}
    then:
      - {zone: {ttl: 300, email: ops@judged.example, description: Still ours}, www: {records: [192.0.2.2], ttl: 30}}
      - {zone: {ttl: null}, www: {name: web}}
    bad:
      - zone: {name: judged.example}
      - zone: {email: null}
      - zone: {email: nobody}
      - zone: {type: TERTIARY}
      - zone: {type: SECONDARY}
      - zone: {ttl: 0}
      - www: {zone: no-such-zone.example.}
      - www: {name: www.elsewhere.example.}
      - www: {type: ALIAS}
      - www: {records: [nowhere]}
      - www: {ttl: 0}
      - mail: {type: CNAME, records: [elsewhere.example.]}
    bad_updates:
      - zone: {attributes: {tier: silver}}

  copies:
    alone: true
    resources:
      new: {Designate::Zone: {name: new.copied.example., type: SECONDARY, primaries: [192.0.2.53]}}
      old: {Designate::Zone: {name: old.copied.example., type: SECONDARY, masters: [192.0.2.53]}}
    bad:
      - new: {masters: [192.0.2.54]}

untried:
  bad Designate::*.description: Its only rule is a length, which is compared with Heat's schema.
