"""Writes the schema of every type of an installed Heat as data. `make heat-schemas` runs it.

It runs in Heat's interpreter, so it imports nothing of orchweb. It takes names, types and rules: no prose.
"""

import json
import logging
import sys
from collections import defaultdict
from pathlib import Path
from unittest.mock import MagicMock

import yaml
from heat.engine import attributes, constraints, properties, resource, resources, translation
from heat.engine.resources import template_resource
from heat.engine.resources.openstack.heat.none_resource import NoneResource

STOCK = Path(sys.prefix, "etc/heat")


def classes():
    """By name: the types that are code, and those that Heat's stock environment maps to its own templates."""
    registry = resources.global_env().registry._registry
    found = {name: entry.value for name, entry in registry.items() if "::" in name}
    stock = yaml.safe_load((STOCK / "environment.d/default.yaml").read_text())["resource_registry"]
    for name, target in stock.items():
        if target.startswith("file:"):
            text = (STOCK / "templates" / Path(target).name).read_text()
            found[name] = template_resource.generate_class_from_template(name, text, {})
    return {name: found[name] for name in sorted(found) if isinstance(found[name], type)}


def without_empty(entries):
    return {key: value for key, value in entries.items() if value}


def constraint(rule, schema):
    if isinstance(rule, constraints.AllowedValues):
        listed = rule.allowed if schema.type == schema.LIST else map(schema.to_schema_type, rule.allowed)
        return {"allowed_values": sorted(listed)}
    return {key: value for key, value in dict(rule).items() if key != "description"}


def property_facts(schema):
    inner = schema.schema
    is_lenient = schema.allow_conversion and schema.type in (schema.LIST, schema.MAP)
    facts = {
        "type": "any" if is_lenient else schema.type.lower(),
        "required": schema.required,
        "updatable": schema.update_allowed,
        "immutable": schema.immutable,
        "unimplemented": not schema.implemented,
        "constraints": [constraint(rule, schema) for rule in schema.constraints],
        "items": inner and schema.type == schema.LIST and property_facts(inner[0]),
        "keys": inner and schema.type == schema.MAP and all_properties(inner),
    }
    if schema.default is None:
        return without_empty(facts)
    return without_empty(facts) | {
        "default": (schema.default or []) if facts["type"] == "list" else schema.default
    }


def all_properties(schemas):
    return {name: property_facts(properties.Schema.from_legacy(schemas[name])) for name in sorted(schemas)}


def mark_translations(heat_type, schema):
    """A property that Heat moves to another gets `moves_to`, and one that it throws away gets `dropped`."""

    def at(path):
        found = {"keys": schema}
        for step in path:
            found = found.get("items", found).get("keys", {}).get(step, {})
        return found

    for rule in heat_type.translation_rules(blank(heat_type), MagicMock()) or ():
        source = rule.get_value_absolute_path(full_value_name=True)
        if rule.rule == translation.TranslationRule.DELETE:
            at(rule.translation_path)["dropped"] = True
        elif rule.rule != translation.TranslationRule.RESOLVE and source:
            at(source)["moves_to"] = ".".join(rule.translation_path)


def blank(heat_type):
    """An instance with no stack and no cloud, which is enough to list its translations."""
    instance = object.__new__(heat_type)
    instance.client_plugin = instance.client = MagicMock()
    return instance


def type_facts(heat_type):
    status = {"status": heat_type.support_status.status.lower()}
    if issubclass(heat_type, NoneResource):
        return status | {"does_nothing": True}
    schema = all_properties(heat_type.properties_schema)
    mark_translations(heat_type, schema)
    if heat_type.handle_update is resource.Resource.handle_update:  # Any change then replaces it.
        for facts in schema.values():
            facts.pop("updatable", None)
    declared = sorted(heat_type.attributes_schema.items())
    return status | without_empty(
        {
            "takes_signals": callable(getattr(heat_type, "handle_signal", None)),
            "snapshots_on_delete": callable(getattr(heat_type, "handle_snapshot_delete", None)),
            "properties": schema,
            "update_policy": all_properties(heat_type.update_policy_schema),
            "attributes": {
                name: (attributes.Schema.from_attribute(attribute).type or "any").lower()
                for name, attribute in declared
            },
        }
    )


def layout(value, margin=""):
    """JSON with a line for each property, so that a new Heat's changes are easy to read."""
    if not isinstance(value, dict) or not value or is_plain_property(value):
        return json.dumps(value)
    inner = margin + " "
    lines = (f"{inner}{json.dumps(key)}: {layout(item, inner)}" for key, item in value.items())
    return "{\n" + ",\n".join(lines) + f"\n{margin}}}"


def is_plain_property(facts):
    return isinstance(facts.get("type"), str) and "keys" not in facts.get("items", facts)


def main(folder):
    logging.disable()
    families = defaultdict(dict)
    for name, heat_type in classes().items():
        families[".".join(name.split("::")[:2])][name] = type_facts(heat_type)
    for old in folder.glob("*.json"):
        old.unlink()
    for family, types in families.items():
        (folder / f"{family}.json").write_text(layout(types) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
