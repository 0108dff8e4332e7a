"""One project, and its tests run as the command runs them."""

import yaml

MAIN = """\
heat_template_version: 2021-04-16
parameters:
  count: {type: number, default: 2}
  zone: {type: string, default: a}
  image: {type: string, default: debian}
  backups: {type: boolean, default: false}
  password: {type: string, hidden: true, default: correct-horse}
conditions: {keeps: {get_param: backups}}
resources:
  disks:
    type: OS::Heat::ResourceGroup
    properties:
      count: {get_param: count}
      resource_def: {type: disk.yaml, properties: {zone: {get_param: zone}}}
  backup: {type: OS::Cinder::Volume, condition: keeps, deletion_policy: Retain, properties: {size: 5}}
  box:
    type: OS::Nova::Server
    properties:
      image: {get_param: image}
      flavor: m1.small
      networks: [{network: private}]
      user_data_format: SOFTWARE_CONFIG
  config:
    type: OS::Heat::SoftwareConfig
    properties: {group: script, config: {get_file: install.sh}, outputs: [{name: port}]}
  install:
    type: OS::Heat::SoftwareDeployment
    properties: {config: {get_resource: config}, server: {get_resource: box}}
  handle: {type: OS::Heat::WaitConditionHandle}
  wait:
    type: OS::Heat::WaitCondition
    properties: {handle: {get_resource: handle}, timeout: 60, count: 2}
outputs:
  sizes: {value: {get_attr: [disks, size]}}
  port: {value: {get_attr: [install, port]}}
  data: {value: {get_attr: [wait, data]}}
  zone: {value: {get_param: zone}}
  address: {value: {get_attr: [box, first_address]}}
  login: {value: {user: admin, password: {get_param: password}}}
  odd.name: {value: {"on": true, none: null}}
"""
DISK = """\
heat_template_version: 2021-04-16
parameters: {zone: {type: string}}
resources:
  volume:
    type: OS::Cinder::Volume
    properties:
      size: 1
      availability_zone: {get_param: zone}
outputs:
  size: {value: 1}
"""
FILES = {"main.yaml": MAIN, "disk.yaml": DISK, "install.sh": 'printf 80 > "$heat_outputs_path.port"'}


def results(repository, *runs, files=None, **top):
    """The result of each run. A run is given as one line of YAML, and the first is on line 2 of its file."""
    settings = yaml.safe_dump({"template": "main.yaml"} | top, default_flow_style=False)
    text = "runs:\n" + "".join(f"- {run}\n" for run in runs) + settings
    repository.write(FILES | (files or {}) | {"a.test.yaml": text})
    return repository.report("test")["runs"]


def verdicts(repository, *runs, **options):
    return [result["verdict"] for result in results(repository, *runs, **options)]


def places(diagnostic):
    return [f"{place['file']}:{place['line']}" for place in diagnostic["related"]]
