"""Turns what an engine did into facts that do not vary from run to run, and finds where two sets differ."""

import json
import re
from collections import Counter
from dataclasses import dataclass

from orchweb.hot.values import transform
from tests.system.judge.census import kind_of
from tests.system.judge.engines import COMPLETE, FAILED, REFUSED

ABSENT = "(absent)"
_VOLATILE = {
    *("created_at", "updated_at", "revision_number", "standard_attr_id", "links"),
    *("created", "updated", "hostId", "OS-SRV-USG:launched_at", "OS-EXT-SRV-ATTR:instance_name"),
    *("OS-EXT-SRV-ATTR:reservation_id", "security_group_rules"),
    *("x-timestamp", "last-modified", "date", "x-trans-id", "x-openstack-request-id", "connection", "owner"),
    *("evaluate_timestamp", "serial"),
}
"""Fields that say nothing of a template. A group's rules are compared as objects of their own."""
_UNORDERED = {
    *("tags", "security_groups", "subnets", "fixed_ips", "external_fixed_ips", "allowed_address_pairs"),
    *(
        "host_routes",
        "routes",
        "listeners",
        "pools",
        "members",
        "allowed_cidrs",
        "os-extended-volumes:volumes_attached",
    ),
}
_RANGES = {"cidr", "gateway_ip", "allocation_pools"}
"""An address in one of these is itself, even if a port happens to have been given it."""
_TELLING = (
    *("security_group_id", "direction", "ethertype", "protocol", "port_range_min", "remote_ip_prefix"),
    *("remote_group_id", "device_id", "network_id", "fixed_ips", "size", "name"),
)
"""The fields by which objects that no resource stands for are put in order."""
_ID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?<![^\W_])[0-9a-f]{32}\b"
_MAC = r"\b(?:[0-9a-f]{2}:){5}[0-9a-f]{2}\b"
_TIME = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[\d.]*Z?"
_ADDRESS = r"\b\d+(?:\.\d+){3}\b|\b[0-9a-f]{1,4}:[0-9a-f:]*:[0-9a-f]{1,4}\b"
_KEY = r"-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]+-----END [A-Z ]+-----\n?|\bAAAA[\w+/]{40,}=*"
_SIGNAL_URL = re.compile(r"(?:trust\+)?http://127\.0\.0\.1:\d+/\S*\bsignal\b\S*")
_VARYING = re.compile(
    rf"(?P<id>{_ID})|(?P<mac>{_MAC})|(?P<time>{_TIME})|(?P<address>{_ADDRESS})|(?P<key>{_KEY})"
    r"|(?P<instance>\binstance-[0-9a-f]{8}\b)"
)


@dataclass(frozen=True)
class Disagreement:
    between: str
    at: str
    expected: object
    found: object


class _Names:
    """Puts words in the place of what a cloud or an engine chose: ids, addresses and generated names."""

    def __init__(self, played, step, written):
        self._written, self._stack = written, played["stack"]
        self._generated = re.compile(rf"\b(?:{self._stack}|{self._stack[:2]})-[\w.-]*-[a-z0-9]{{12}}\b")
        owners = sorted(step["resources"].items(), key=lambda item: kind_of(item[1]["type"]) is not None)
        self.resources = {body["id"]: address for address, body in owners if body["id"]}
        self._ids = played["names"] | self.resources
        self._addresses = {
            address
            for _, _, found in step["objects"]
            if "router_interface" not in found.get("device_owner", "") or found["id"] in self.resources
            for address in _addresses_of(found)
        }

    def plain(self, value, key=""):
        if key == "serial":
            return type(value).__name__
        if key in _RANGES:
            return sorted(value, key=_order) if isinstance(value, list) else value
        if key == "provider:segmentation_id" and f": {value}," not in self._written.replace("}", ","):
            return "<chosen>"
        if isinstance(value, dict):
            # Outside a server's addresses, `version` counts an object's changes.
            return {
                self.plain(name): self.plain(item, name)
                for name, item in value.items()
                if name not in _VOLATILE and not (name == "version" and "addr" not in value)
            }
        if isinstance(value, list):
            items = [self.plain(item) for item in value]
            return sorted(items, key=_order) if key in _UNORDERED else items
        if key == "provider:segmentation_id" and value and not re.search(rf"\b{value}\b", self._written):
            return "<chosen>"
        if not isinstance(value, str):
            return value
        text = self._generated.sub("<generated name>", _SIGNAL_URL.sub("<signal URL>", value))
        text = _VARYING.sub(self._word, text)
        return text.replace(self._stack, "<stack>")

    def _word(self, match):
        text, sort = match[0], match.lastgroup
        if sort == "id" and text in self._ids:
            return f"<{self._ids[text]}>"
        is_written = re.search(rf"(?<![\w.:]){re.escape(text)}(?![\w.:])", self._written)
        return text if is_written or (sort == "address" and text not in self._addresses) else f"<{sort}>"


def _addresses_of(found):
    gateway = found.get("external_gateway_info") or {}
    held = [*found.get("fixed_ips", ()), *gateway.get("external_fixed_ips", ())]
    return [*(ip["ip_address"] for ip in held), found.get("floating_ip_address"), found.get("vip_address")]


def _order(item):
    """An object goes by its id alone, since the local cloud shows fewer of its fields."""
    return json.dumps(item.get("id", item) if isinstance(item, dict) else item, sort_keys=True)


def facts_of(played, trial):
    """By step: the verdict, and the objects, the outputs and each resource's fate if it completed."""
    facts, earlier, written = {}, {"resources": {}, "objects": []}, trial.text
    for name, step in _with_numbered_members(played["steps"]).items():
        facts[name] = fact = {"verdict": step["verdict"]}
        if step["verdict"] == FAILED:
            failed = (key for key, body in step["resources"].items() if body["status"].endswith("FAILED"))
            fact["failed"] = sorted(failed)
        if "objects" not in step:
            continue
        names = _Names(played, step, written)
        fact["objects"] = _objects(step, names, {found["id"] for _, _, found in earlier["objects"]})
        fact["outputs"] = {
            key: names.plain(value, key.rpartition(".")[2]) for key, value in step.get("outputs", {}).items()
        }
        if "OS::Heat::RandomString" in trial.type_names:
            fact["outputs"] = _without_random_words(fact["outputs"], written)
        fact["fates"] = {
            address: "kept" if body["id"] == earlier["resources"][address]["id"] else "replaced"
            for address, body in step["resources"].items()
            if address in earlier["resources"]
        }
        earlier = step
    return facts


def _with_numbered_members(steps):
    """An autoscaling group makes its members' names up. Each becomes a number of the same length."""
    members = {
        (number, address.rpartition(".")[2]): None
        for number, step in enumerate(steps.values())
        for address in step.get("resources", ())
        if step["resources"].get(address.rpartition(".")[0], {}).get("type") == "OS::Heat::AutoScalingGroup"
    }
    text = json.dumps(steps)
    for number, name in enumerate(dict.fromkeys(name for _, name in sorted(members))):
        text = text.replace(name, f"member{number:06}")
    return json.loads(text)


def _without_random_words(outputs, written):
    def masked(value):
        is_random = isinstance(value, str) and value.isalnum() and value not in written
        return f"<{len(value)} characters>" if is_random else value

    return transform(outputs, masked)


def _objects(step, names, earlier_ids):
    """Each by its resource's address, or else by its kind and a number."""
    objects, others, numbers = {}, [], Counter()
    for kind, _, found in step["objects"]:
        shown = names.plain(found) | {"(new)": found["id"] not in earlier_ids}
        if found["id"] in names.resources:
            objects[names.resources[found["id"]]] = shown
        else:
            others.append((kind, shown))
    for kind, shown in sorted(others, key=lambda pair: [_order(pair[1].get(key) or "") for key in _TELLING]):
        numbers[kind] += 1
        objects[f"{kind} {numbers[kind]}"] = shown
    return objects


def disagreements(between, expected, found):
    """Steps are compared until one side completes a step that the other does not."""
    for name, theirs in expected.items():
        if (ours := found.get(name)) is None:  # The delete of a stack that was refused.
            continue
        verdicts = theirs["verdict"], ours["verdict"]
        if between == "heat" and verdicts == (FAILED, REFUSED):
            continue  # A mistake that the run is sure to meet is refused.
        if len(set(verdicts)) > 1:
            yield Disagreement(between, f"{name}/verdict", *verdicts)
            if COMPLETE in verdicts:
                return
        else:
            yield from _differences(between, name, theirs, ours)


def _differences(between, at, expected, found):
    if isinstance(expected, dict) and isinstance(found, dict):
        # The local cloud keeps only the fields that it has a use for, and some of its own.
        is_local_object = between == "local" and "id" in expected and "id" in found
        keys = [key for key in found if key in expected] if is_local_object else expected | found
        for key in keys:
            yield from _differences(between, f"{at}/{key}", expected.get(key, ABSENT), found.get(key, ABSENT))
    elif isinstance(expected, list) and isinstance(found, list) and len(expected) == len(found):
        for index, pair in enumerate(zip(expected, found, strict=True)):
            yield from _differences(between, f"{at}/{index}", *pair)
    elif between == "local" and (expected, found) == (None, ABSENT):
        return
    elif expected != found or type(expected) is not type(found):
        yield Disagreement(between, at, expected, found)
