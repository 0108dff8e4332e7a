"""How the properties of a stand-in depend on each other, which no schema says. Heat refuses the same."""

from collections.abc import Callable, Iterable, Iterator, Mapping

from orchweb.hot import codes
from orchweb.hot.diagnostics.source import Path
from orchweb.hot.problems import Problem
from orchweb.hot.values import Value, is_known, opened, reveal
from orchweb.resources import fields

Values = Mapping[str, Value]
Rule = Callable[[Values, Path], Iterable[Problem]]


def _not_both(*names: str) -> Rule:
    return lambda values, at: fields.at_most_one(values, *names, at=at)


def _either(*names: str) -> Rule:
    """Empty text will do here, since Heat often asks only whether a property is null."""
    return lambda values, at: (
        fields.at_least_one(values, *names, at=at) if all(values[name] is None for name in names) else ()
    )


def _exactly_one(*names: str) -> list[Rule]:
    return [_not_both(*names), _either(*names)]


def _needs(name: str, *others: str, when: tuple[str, ...] = ()) -> Rule:
    """The `others` are needed if the property `name` is set, or if it has one of the values `when`."""

    def check(values: Values, at: Path) -> Iterator[Problem]:
        applies = reveal(values[name]) in when if when else fields.given(values[name])
        for other in others if applies else ():
            if values[other] is None:
                message = "The property {name} is needed, because {other} is {value}."
                yield codes.MISSING_PROPERTY(message, name=other, other=name, value=values[name], at=at)

    return check


def _only_with(name: str, other: str, *choices: str) -> Rule:
    def check(values: Values, at: Path) -> Iterator[Problem]:
        if fields.given(values[name]) and is_known(values[other]) and reveal(values[other]) not in choices:
            message = "The property {name} is only for when {other} is {choices}."
            yield codes.CONSTRAINT(
                message, name=name, other=other, choices=" or ".join(choices), at=(*at, name)
            )

    return check


def _ascending(smaller: str, larger: str) -> Rule:
    def check(values: Values, at: Path) -> Iterator[Problem]:
        low, high = reveal(values[smaller]), reveal(values[larger])
        if isinstance(low, int) and isinstance(high, int) and low > high:
            message = "The property {name} cannot be less than {other}."
            yield codes.CONSTRAINT(message, name=larger, other=smaller, at=(*at, larger))

    return check


def _some_limit(values: Values, at: Path) -> Iterable[Problem]:
    return _either(*(name for name in values if name != "project"))(values, at)


def _each(name: str, *rules: Rule) -> Rule:
    def check(values: Values, at: Path) -> Iterator[Problem]:
        items = opened(values[name])
        for index, item in enumerate(map(opened, items) if isinstance(items, list) else ()):
            for rule in rules if isinstance(item, dict) else ():
                yield from rule(item, (*at, name, index))

    return check


_ROLES = [_each("roles", *_exactly_one("project", "domain"))]
_NICS = _each("networks", *_exactly_one("network", "port"))
RULES: dict[str, list[Rule]] = {
    "AWS::AutoScaling::AutoScalingGroup": [
        *_exactly_one("InstanceId", "LaunchConfigurationName"),
        *(_ascending("MinSize", "MaxSize"), _ascending("MinSize", "DesiredCapacity")),
        _ascending("DesiredCapacity", "MaxSize"),
    ],
    "AWS::AutoScaling::LaunchConfiguration": [
        _either("ImageId", "InstanceId"),
        _either("InstanceType", "InstanceId"),
    ],
    "AWS::EC2::EIPAssociation": [
        *_exactly_one("EIP", "AllocationId"),
        _either("InstanceId", "NetworkInterfaceId"),
    ],
    "AWS::EC2::Instance": [
        _not_both("NetworkInterfaces", "SecurityGroups"),
        _not_both("NetworkInterfaces", "SecurityGroupIds"),
    ],
    "OS::Barbican::Order": [
        _needs("type", "algorithm", "bit_length", when=("key", "asymmetric")),
        _needs("profile", "ca_id"),
        _only_with("pass_phrase", "type", "asymmetric"),
    ],
    "OS::Cinder::Quota": [_some_limit],
    "OS::Glance::WebImage": [_only_with("members", "visibility", "shared")],
    "OS::Keystone::Group": _ROLES,
    "OS::Keystone::GroupRoleAssignment": _ROLES,
    "OS::Keystone::User": _ROLES,
    "OS::Keystone::UserRoleAssignment": _ROLES,
    "OS::Manila::ShareNetwork": [_needs("neutron_network", "neutron_subnet")],
    "OS::Mistral::CronTrigger": [_either("pattern", "first_time")],
    "OS::Mistral::Workflow": [
        _needs("type", "params", when=("reverse",)),
        _each("tasks", *_exactly_one("action", "workflow")),
    ],
    "OS::Neutron::NetworkGateway": [
        _each("connections", _needs("segmentation_type", "segmentation_id", when=("vlan",)))
    ],
    "OS::Neutron::Quota": [_some_limit],
    "OS::Neutron::Segment": [
        _needs("network_type", "physical_network", when=("flat", "vlan")),
        _needs("network_type", "segmentation_id", when=("vlan",)),
        _only_with("physical_network", "network_type", "flat", "vlan", "local"),
        _only_with("segmentation_id", "network_type", "vlan", "vxlan", "gre", "geneve"),
    ],
    "OS::Nova::Quota": [_some_limit],
    "OS::Octavia::Quota": [_some_limit],
    "OS::Trove::Cluster": [_each("instances", _NICS)],
    "OS::Trove::Instance": [_NICS, _needs("users", "databases")],
    "OS::Zun::Container": [
        _each("mounts", _either("volume_id", "volume_size")),
        _each("networks", _either("network", "port"), _not_both("fixed_ip", "port")),
    ],
}


def broken_rules(type_name: str, values: Values) -> Iterator[Problem]:
    for rule in RULES.get(type_name, ()):
        yield from rule(values, ("properties",))
