"""The stacks that are timed, each as the body of a request."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from heatclient.common import template_utils

Json = dict[str, Any]
WORD = "quick"
_GIVEN = {"get_param": "word"}


@dataclass(frozen=True)
class Workload:
    name: str
    body: Json
    output: object = None
    """What its output `out` must be, if it has one."""


def template(resources: Json, output: object = None) -> Json:
    return {
        "heat_template_version": "2018-08-31",
        "parameters": {"word": {"type": "string"}},
        "resources": resources,
        "outputs": {"out": {"value": output}},
    }


def workload(name: str, root: Json, files: Json | None = None, output: object = None) -> Workload:
    texts = {file: json.dumps(data) for file, data in (files or {}).items()}
    return Workload(name, {"template": root, "files": texts, "parameters": {"word": WORD}}, output)


def _values(size: int, *, chained: bool) -> Json:
    def value(number: int) -> Json:
        source = {"get_attr": [f"r{number - 1}", "value"]} if chained and number else _GIVEN
        return {"type": "OS::Heat::Value", "properties": {"value": source}}

    return template(
        {f"r{number}": value(number) for number in range(size)}, {"get_attr": [f"r{size - 1}", "value"]}
    )


def flat(size: int) -> Workload:
    return workload(f"flat{size}", _values(size, chained=False), output=WORD)


def chain(size: int) -> Workload:
    return workload(f"chain{size}", _values(size, chained=True), output=WORD)


def nested(levels: int) -> Workload:
    def above(level: int) -> Json:
        child = {"type": f"level{level}.yaml", "properties": {"word": _GIVEN}}
        return template({"child": child}, {"get_attr": ["child", "out"]})

    files = {f"level{level}.yaml": above(level + 1) for level in range(1, levels)}
    return workload(
        f"nested{levels}", above(1), files | {f"level{levels}.yaml": _values(1, chained=False)}, WORD
    )


def group(members: int, each: int = 5) -> Workload:
    member = {"type": "member.yaml", "properties": {"word": f"{WORD}-%index%"}}
    holder = {"type": "OS::Heat::ResourceGroup", "properties": {"count": members, "resource_def": member}}
    root = template({"members": holder}, {"get_attr": ["members", "out"]})
    words = [f"{WORD}-{number}" for number in range(members)]
    return workload(f"group{members}", root, {"member.yaml": _values(each, chained=False)}, words)


def hosts(count: int) -> Workload:
    """Each is a server on a port, a subnet and a network of its own."""
    resources = {}
    for number in range(count):
        on_network = {"network": {"get_resource": f"net{number}"}}
        port = on_network | {"fixed_ips": [{"subnet": {"get_resource": f"subnet{number}"}}]}
        networks = [{"port": {"get_resource": f"port{number}"}}]
        for name, kind, properties in (
            ("net", "Neutron::Net", {}),
            ("subnet", "Neutron::Subnet", on_network | {"cidr": f"10.77.{number}.0/24"}),
            ("port", "Neutron::Port", port),
            ("host", "Nova::Server", {"flavor": "m1.tiny", "image": "cirros", "networks": networks}),
        ):
            resources[f"{name}{number}"] = {"type": f"OS::{kind}", "properties": properties}
    return workload(f"hosts{count}", template(resources, _GIVEN), output=WORD)


SHAPES = {shape.__name__: shape for shape in (flat, chain, nested, group)}


def named(name: str) -> Workload:
    """A shape and a size, such as flat100."""
    if not (match := re.fullmatch(rf"({'|'.join(SHAPES)})([1-9]\d*)", name)):
        raise ValueError(f"{name} is not one of {', '.join(SHAPES)} followed by a size.")
    return SHAPES[match[1]](int(match[2]))


def on_disk(root: Path, environments: Sequence[Path]) -> Workload:
    """As the stock client sends it. That fetches any URL which the files name."""
    files, data = template_utils.process_template_path(str(root))
    listed: list[str] = []
    more, merged = template_utils.process_multiple_environments_and_files(
        list(map(str, environments)), env_list_tracker=listed
    )
    texts = {
        name: text.decode() if isinstance(text, bytes) else text for name, text in (files | more).items()
    }
    return Workload(
        root.stem, {"template": data, "files": texts, "environment": merged, "environment_files": listed}
    )
