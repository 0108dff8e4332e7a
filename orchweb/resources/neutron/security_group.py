"""Security groups and their rules."""

from collections.abc import Iterator, Mapping
from functools import partial
from ipaddress import ip_network
from typing import Any

from msgspec.structs import replace

from orchweb.cloud import ip_protocols
from orchweb.cloud.facts import Demand, Finder
from orchweb.cloud.protocol import CloudError, CloudObject, PassingError
from orchweb.hot import codes
from orchweb.hot.diagnostics.source import Path
from orchweb.hot.problems import Problem, ProblemError
from orchweb.hot.values import Value
from orchweb.resources import fields, neutron
from orchweb.resources.base import Step
from orchweb.resources.cloud_types.exclusive import ExclusiveType
from orchweb.resources.cloud_types.names import problem_of
from orchweb.resources.cloud_types.step import StepContext
from orchweb.resources.drift import Drift, DriftKind
from orchweb.resources.families import Family
from orchweb.resources.fields import LeftOut, choice, integer, name_of, text
from orchweb.resources.neutron.base import NeutronType

Rule = dict[str, Any]
Essence = tuple[Any, ...]

_MATCH = {
    "direction": choice("Which way the traffic goes.", "ingress", "egress", default="ingress"),
    "ethertype": choice("The version of IP.", "IPv4", "IPv6", default="IPv4"),
    "protocol": text("A protocol's name or number."),
    "port_range_min": integer("The first port, or the ICMP type.", 0, 65535),
    "port_range_max": integer("The last port, or the ICMP code.", 0, 65535),
    "remote_ip_prefix": text("The addresses at the other end.", "net_cidr"),
    "description": text("What it is for."),
}
_MODES = ("remote_ip_prefix", "remote_group_id")
_RULE = _MATCH | {
    "remote_mode": choice(
        "Which of the two says who is at the other end.", *_MODES, default=_MODES[0], sent_as=None
    ),
    "remote_group_id": name_of(neutron.SECURITY_GROUP, "The group at the other end, or this one."),
}
_OPEN_EGRESS = [{"direction": "egress", "ethertype": version} for version in ("IPv4", "IPv6")]
"""The rules that Neutron gives a new group."""
_FROM_THE_CLOUD = "default_rules"
"""In `data`: the ids of any further rules that this cloud gives a new group."""
_PROTOCOLS = {"1": "icmp", "6": "tcp", "17": "udp", "58": "ipv6-icmp", "icmpv6": "ipv6-icmp", "any": None}


def _essence(rule: Mapping[str, Any]) -> Essence:
    """What tells rules apart. Neutron keeps several of the fields in a spelling of its own."""
    protocol = str(rule.get("protocol") or "any").lower()
    name = _PROTOCOLS.get(protocol, protocol)
    prefix = ip_network(rule.get("remote_ip_prefix") or "::/0", strict=False)
    is_anywhere = not prefix.prefixlen and f"IPv{prefix.version}" == rule["ethertype"]
    ports = [rule.get("port_range_min"), rule.get("port_range_max")]
    return (
        rule["direction"],
        rule["ethertype"],
        "ipv6-icmp" if (name, rule["ethertype"]) == ("icmp", "IPv6") else name,
        *([None, None] if ports == [1, 65535] else ports),
        str(prefix) if rule.get("remote_ip_prefix") and not is_anywhere else None,
        rule.get("remote_group_id"),
    )


def _in_words(essence: Essence) -> str:
    """Such as `ingress IPv4 tcp 22 from anywhere`."""
    direction, ethertype, protocol, first, last, prefix, group = essence
    ports = [str(port) for port in dict.fromkeys((first, last)) if port is not None]
    span = ("/" if "icmp" in (protocol or "") else "-").join(ports)
    other_end = f"the group {group}" if group else prefix or "anywhere"
    way = "from" if direction == "ingress" else "to"
    return " ".join(filter(None, (direction, ethertype, protocol or "any protocol", span, way, other_end)))


def _as_written(rule: CloudObject) -> Rule:
    mode = "remote_group_id" if rule.get("remote_group_id") else "remote_ip_prefix"
    return {name: rule.get(name) for name in _RULE} | {"remote_mode": mode}


def _check_protocol(rule: Mapping[str, Any], at: Path) -> Iterator[Problem]:
    if isinstance(rule["protocol"], str) and not ip_protocols.is_protocol(rule["protocol"]):
        message = "protocol must be the name of an IP protocol, or a number up to 255."
        hint = "The usual ones are tcp, udp and icmp. For a service such as HTTP, give tcp and its port."
        yield codes.CONSTRAINT(message, at=(*at, "protocol"), hint=hint)


class SecurityGroup(NeutronType):
    """The traffic that ports let through. Any egress rule replaces the default, which allows all."""

    name = "OS::Neutron::SecurityGroup"
    family = Family.FIREWALL
    object_kind = neutron.SECURITY_GROUP
    quota = neutron.SECURITY_GROUPS
    properties = {
        "name": fields.NAME,
        "description": text("What it is for.", updatable=True, reset=""),
        "stateful": fields.flag("Whether replies are let through.", updatable=True, left_out=LeftOut.KEPT),
        "rules": fields.records("Its rules.", _RULE, default=[], updatable=True, sent_as=None),
    }

    def check_values(self, values: Mapping[str, Any]) -> Iterator[Problem]:
        if values["name"] == "default":
            yield codes.CONSTRAINT("A security group cannot be named default.", at=("properties", "name"))
        for index, rule in enumerate(values["rules"] if isinstance(values["rules"], list) else ()):
            if not isinstance(rule, dict):
                continue
            yield from _check_protocol(rule, ("properties", "rules", index))
            if isinstance(mode := rule["remote_mode"], str):
                [unused] = set(_MODES) - {mode}
                if fields.given(rule[unused]):
                    message = "{name} has no effect, because remote_mode is {mode}."
                    at, hint = ("properties", "rules", index, unused), f"Set remote_mode to {unused}."
                    yield codes.CONSTRAINT(message, name=unused, mode=mode, at=at, hint=hint).as_warning()

    def further_demand(self, values: Mapping[str, Any], find: Finder) -> Demand:
        if not (isinstance(rules := values["rules"], list) and all(isinstance(rule, dict) for rule in rules)):
            return {neutron.SECURITY_GROUP_RULES: None}
        is_open = all(rule["direction"] == "ingress" for rule in rules)
        return {neutron.SECURITY_GROUP_RULES: len(set(map(str, rules))) + is_open * len(_OPEN_EGRESS)}

    def _rules(self, step: StepContext) -> list[Rule]:
        rules = []
        for given in step["rules"]:
            rule = fields.request(_MATCH, {name: given[name] for name in _MATCH})
            if given["remote_mode"] == "remote_group_id":
                rule.pop("remote_ip_prefix", None)
                rule["remote_group_id"] = given["remote_group_id"] or step.id
            rules.append(rule)
        is_closed = any(rule["direction"] == "egress" for rule in rules) or step.resource.is_handed_back
        return rules + ([] if is_closed else _OPEN_EGRESS)

    def complete(self, step: StepContext, found: CloudObject) -> bool:
        """But for a repair, only rules that the template once had go. Those that stay are not interrupted."""
        rules = self._rules(step)
        wanted = [_essence(rule) for rule in rules]
        ours = dict.fromkeys([*map(tuple, step.data.get("rules", map(_essence, _OPEN_EGRESS))), *wanted])
        unwanted = set(step.repairs.get("rules", ()))
        step.data["rules"] = list(map(list, ours))
        described = {(_essence(rule), rule.get("description", "")) for rule in rules}
        present = set()
        for rule in found.get("security_group_rules", ()):
            essence = _essence(rule)
            is_ours = essence in ours or rule["id"] in unwanted
            if is_ours and (essence, rule.get("description") or "") not in described:
                step.cloud.delete(neutron.SECURITY_GROUP_RULE, rule["id"])
            else:
                if not (is_ours or step.resource.served):
                    step.data[_FROM_THE_CLOUD] = [*step.data.get(_FROM_THE_CLOUD, ()), rule["id"]]
                present.add(essence)
        for index, rule in enumerate(rules):
            if wanted[index] not in present:
                self._add(step, index, rule)
                present.add(wanted[index])
        step.data["rules"] = list(map(list, wanted))
        return True

    def _add(self, step: StepContext, index: int, rule: Rule) -> None:
        token = f"{step.resource.token}-{index}"
        try:
            step.cloud.create(neutron.SECURITY_GROUP_RULE, rule | {"security_group_id": step.id}, token)
        except PassingError:
            raise
        except CloudError as error:
            raise ProblemError(problem_of(error).inside("properties", "rules", index)) from error

    def handle_adopt(self, step: StepContext) -> Step:
        if not step.resource.external:
            step.data["rules"] = [list(_essence(rule)) for rule in self._rules(step)]
        return super().handle_adopt(step)

    def has_part(self, data: Mapping[str, Any], attributes: Mapping[str, Any], other: CloudObject) -> bool:
        is_inside = other.get("security_group_id", "") == attributes.get("show", {}).get("id")
        return is_inside and list(_essence(other)) in data.get("rules", ())

    def compare(self, step: StepContext, found: CloudObject) -> Iterator[Drift]:
        yield from super().compare(step, found)
        if "security_group_rules" not in found or step["rules"] is None:
            return
        wanted: dict[Essence, int] = {}
        for index, rule in enumerate(self._rules(step)):
            wanted.setdefault(_essence(rule), index)
        present = {rule["id"]: _essence(rule) for rule in found["security_group_rules"]}
        differs = partial(Drift, as_found=list(map(_as_written, found["security_group_rules"])))
        held, written = set(present.values()), len(step["rules"])
        for essence, index in wanted.items():
            if essence not in held:
                at = ("rules", index) if index < written else ("rules",)
                yield differs(at, _in_words(essence), kind=DriftKind.MISSING)
        for rule_id, essence in present.items():
            if essence not in wanted and rule_id not in step.data.get(_FROM_THE_CLOUD, ()):
                yield differs(("rules",), found=_in_words(essence), kind=DriftKind.ADDED, makers=(rule_id,))


class SecurityGroupRule(NeutronType, ExclusiveType):
    """One rule, added to a security group."""

    name = "OS::Neutron::SecurityGroupRule"
    family = Family.FIREWALL
    headlines = ("{direction} {protocol} {port_range_min}-{port_range_max}", "{direction} {protocol}")
    object_kind = neutron.SECURITY_GROUP_RULE
    quota = neutron.SECURITY_GROUP_RULES
    unique = ("security_group", "remote_group", *(name for name in _MATCH if name != "description"))
    properties = {
        "security_group": name_of(neutron.SECURITY_GROUP, required=True, sent_as="security_group_id"),
        **_MATCH,
        "protocol": replace(_MATCH["protocol"], default="tcp"),
        "remote_group": name_of(
            neutron.SECURITY_GROUP, "The group at the other end.", sent_as="remote_group_id"
        ),
    }

    def check_values(self, values: Mapping[str, Any]) -> Iterator[Problem]:
        yield from _check_protocol(values, ("properties",))
        yield from fields.at_most_one(values, "remote_group", "remote_ip_prefix")
        low, high = values["port_range_min"], values["port_range_max"]
        ranged = values["protocol"] in ("tcp", "udp") and isinstance(low, int) and isinstance(high, int)
        if ranged and low > high:
            message = "port_range_min cannot be more than port_range_max."
            yield codes.CONSTRAINT(message, at=("properties", "port_range_min"))

    def shown(self, step: StepContext, found: CloudObject) -> dict[str, Value]:
        shown = super().shown(step, found)
        if "ethertype" in found and _essence(found) != _essence(self.request(step)):
            return shown
        return {name: shown[name] for name in ("security_group", "description") if name in shown}
