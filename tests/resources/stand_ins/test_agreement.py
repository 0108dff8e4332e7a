"""The types that are written by hand, against the data that was read from Heat."""

import pytest

from orchweb.hot.constraints import Custom
from orchweb.resources.catalogue import built_in, stand_ins
from orchweb.resources.stand_ins.facts import facts_of, heat_fields

DIFFERENCES = {
    # Heat makes a new delay, and waits again.
    "OS::Heat::Delay": {
        f"{name}: updatable" for name in ("actions", "jitter_multiplier", "max_jitter", "min_wait")
    },
    # Heat deletes the container, and its objects with it.
    "OS::Swift::Container": {
        f"{name}: updatable"
        for name in (
            "X-Container-Read",
            "X-Container-Write",
            "X-Container-Meta",
            "X-Account-Meta",
            "PurgeOnDelete",
        )
    },
    # On the local cloud, its URL is orchweb's own.
    "OS::Heat::SwiftSignalHandle": {"takes signals"},
    # The types apply the same defaults themselves, since they must know whether a value was given.
    "OS::Heat::AutoScalingGroup": {"rolling_updates: default"},
    "OS::Heat::RandomString": {"character_classes: default"},
    # Heat leaves it to Neutron to refuse what lacks these, and to Nova to refuse a fraction.
    "OS::Neutron::RouterGateway": {"network: required"},
    "OS::Neutron::FloatingIPPortForward": {"internal_port_number: required"},
    "OS::Nova::ServerGroup": {"rules.max_server_per_host: type"},
}


def described(schema, prefix=""):
    """The facts of each property, at every depth. Only the top level has a rule for updates."""
    for name, field in schema.items():
        facts = {
            "type": field.type,
            "required": field.required or getattr(field, "needed", False),
            "default": field.default,
            "updatable": None if prefix else field.updatable,
        }
        yield prefix + name, facts
        yield from described((field.items or field).keys or {}, f"{prefix}{name}.")


def differences(ours, heats):
    ours, heats = dict(described(ours)), dict(described(heat_fields(heats)))
    yield from (
        f"{path}: only {'ours' if path in ours else 'in Heat'}" for path in ours.keys() ^ heats.keys()
    )
    for path in ours.keys() & heats.keys():
        yield from (f"{path}: {fact}" for fact, value in ours[path].items() if value != heats[path][fact])


@pytest.mark.parametrize("name", list(filter(facts_of, built_in())))
def test_a_built_type_agrees_with_heats_schema_but_for_the_listed_differences(name):
    built, facts = built_in()[name], facts_of(name)
    found = {
        *differences(built.properties or {}, facts.get("properties", {})),
        *differences(built.update_policy, facts.get("update_policy", {})),
        *(f"attribute {attribute}" for attribute in built.attributes.keys() ^ facts.get("attributes", {})),
        *(["takes signals"] if built.takes_signals != ("takes_signals" in facts) else []),
    }
    assert found == DIFFERENCES.get(name, set())


def test_every_custom_constraint_in_the_data_is_one_that_we_know():
    def unknown(field):
        yield from (rule.name for rule in field.constraints if isinstance(rule, Custom) and not rule.exists)
        for inner in [field.items] if field.items else (field.keys or {}).values():
            yield from unknown(inner)

    everything = (field for kind in stand_ins().values() for field in (kind.properties or {}).values())
    assert [name for field in everything for name in unknown(field)] == []
