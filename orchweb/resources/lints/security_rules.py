"""Rules of security groups that Neutron refuses."""

from collections.abc import Iterator, Mapping

from orchweb.hot import codes
from orchweb.hot.problems import Problem
from orchweb.hot.values import Unknown, Value, reveal
from orchweb.resources.holdings import numbered
from orchweb.resources.lints.addresses import cidr_in
from orchweb.resources.survey import Findings, Survey

_WITH_PORTS = ("tcp", "udp", "sctp", "dccp", "udplite", "6", "17", "132", "33", "136")
_ICMP = ("icmp", "icmpv6", "ipv6-icmp", "1", "58")
_LOW, _HIGH = "port_range_min", "port_range_max"


def review(survey: Survey) -> Findings:
    for group in survey.every("OS::Neutron::SecurityGroup"):
        for index, rule in numbered(group.properties["rules"]):
            yield from ((group, problem.inside("properties", "rules", index)) for problem in _in_rule(rule))
    for single in survey.every("OS::Neutron::SecurityGroupRule"):
        yield from ((single, problem.inside("properties")) for problem in _in_rule(single.properties))


def _in_rule(rule: Mapping[str, Value]) -> Iterator[Problem]:
    cidr, ethertype = cidr_in(rule["remote_ip_prefix"]), reveal(rule["ethertype"])
    is_used = reveal(rule.get("remote_mode")) in (None, "remote_ip_prefix")
    if cidr and is_used and isinstance(ethertype, str) and ethertype != f"IPv{cidr.version}":
        yield codes.CLOUD_WILL_REFUSE(
            "The prefix {value} is not of the rule's ethertype, which is {ethertype}.",
            value=rule["remote_ip_prefix"],
            ethertype=rule["ethertype"],
            at=("remote_ip_prefix",),
            hint="Set ethertype to the version of the prefix. By default it is IPv4.",
        )
    if problem := _in_ports(rule):
        yield problem


def _in_ports(rule: Mapping[str, Value]) -> Problem | None:
    def refused(message: str, key: str, hint: str | None = None, **details: Value) -> Problem:
        return codes.CLOUD_WILL_REFUSE(message, name=key, value=rule[key], at=(key,), hint=hint, **details)

    ports = {key: port for key in (_LOW, _HIGH) if isinstance(port := reveal(rule[key]), int)}
    if not ports or isinstance(protocol := reveal(rule["protocol"]), Unknown):
        return None
    protocol, first = str(protocol or "").lower(), next(iter(ports))
    if protocol in _ICMP:
        if too_high := [key for key, number in ports.items() if number > 255]:
            return refused("For ICMP, {name} is a type or a code up to 255, but it is {value}.", too_high[0])
        return refused("The ICMP code {value} needs a type.", _HIGH) if rule[_LOW] is None else None
    if protocol not in _WITH_PORTS:
        return refused("{name} needs a protocol that has ports, such as tcp or udp.", first)
    if zero := [key for key, number in ports.items() if number == 0]:
        return refused("Ports start at 1, but {name} is {value}.", zero[0], "For all ports, give no range.")
    if rule[_LOW] is None or rule[_HIGH] is None:
        return refused("{name} is given without the other end of the range.", first, "Give both.")
    if len(ports) == 2 and ports[_LOW] > ports[_HIGH]:
        message = "The range of ports runs backwards, from {value} to {end}."
        return refused(message, _LOW, f"Swap {_LOW} and {_HIGH}.", end=rule[_HIGH])
    return None
