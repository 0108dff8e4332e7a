heat_template_version: 2021-04-16
parameters:
  subnet: {type: string}
  door: {type: string}
  key: {type: string}
  flavor: {type: string}
  size: {type: number}
  greeting: {type: string, hidden: true}
resources:
  server:
    type: OS::Nova::Server
    properties:
      image: cirros
      flavor: {get_param: flavor}
      key_name: {get_param: key}
      networks: [{subnet: {get_param: subnet}}, {port: {get_param: door}}]
      user_data_format: RAW
      user_data: {list_join: ["\n", ["#!/bin/sh", {list_join: [" ", [echo, {get_param: greeting}]]}]]}
  disk:
    type: OS::Cinder::Volume
    properties: {size: {get_param: size}}
  attachment:
    type: OS::Cinder::VolumeAttachment
    properties: {instance_uuid: {get_resource: server}, volume_id: {get_resource: disk}}
outputs:
  address: {value: {get_attr: [server, first_address]}}
