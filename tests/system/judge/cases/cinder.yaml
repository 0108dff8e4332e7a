cases:
  volume:
    resources:
      disk:
        Cinder::Volume:
          name: data
          description: Records.
          size: 1
          volume_type: __DEFAULT__
          availability_zone: nova
          metadata: {tier: gold, a/b: c}
          scheduler_hints: {purpose: test}
          read_only: false
          multiattach: false
      filled: {Cinder::Volume: {size: 2, image: cirros}}
      old: {Cinder::Volume: {size: 1, imageRef: cirros}}
      copy: {Cinder::Volume: {source_volid: $filled}}
    then:
      - disk: {name: logs, description: Logs., size: 3, metadata: {tier: silver}, read_only: true}
      - check
      - disk: {read_only: false, metadata: {}}
    bad:
      - disk: {size: 0}
      - disk: {size: null}
      - disk: {volume_type: nosuch}
      - disk: {snapshot_id: nosuch}
      - disk: {source_volid: nosuch}
      - disk: {backup_id: nosuch}
      - disk: {metadata: {"a=b": c}}
      - disk: {description: xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx}
      - copy: {size: 1}
      - copy: {image: cirros}
      - old: {image: cirros, imageRef: cirros}
    bad_updates:
      - filled: {size: 1}
  attachment:
    resources:
      vm: {Nova::Server: {flavor: m1.tiny, image: cirros, networks: [{allocate_network: none}]}}
      disk: {Cinder::Volume: {size: 1}}
      other: {Cinder::Volume: {size: 2}}
      mount: {Cinder::VolumeAttachment: {instance_uuid: $vm, volume_id: $disk, mountpoint: /dev/vdc}}
    then:
      - disk: {read_only: true}
      - mount: {volume_id: $other}
      - suspend
    bad:
      - mount: {mountpoint: vdc}
      - mount: {volume_id: nosuch}
      - mount: {instance_uuid: 11111111-2222-4333-8444-555555555555}
explained:
  - {case: attachment, heat: delete/verdict, row: A suspended stack with a volume attachment is deleted}
  - {case: volume, heat: ["update1/*/readonly", "update1/*.metadata", "check2/*/readonly", "check2/*.metadata"], row: An update both grows a volume and changes its `read_only`}
untried:
  good Cinder::Volume.snapshot_id: No type makes a volume's snapshot.
  good Cinder::Volume.backup_id: No type makes a backup. tests/system/openstack/test_data.py restores from one.
