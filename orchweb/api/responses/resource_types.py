"""A resource type as Heat describes one: as a schema, and as a template that wraps it."""

import inspect

from orchweb.api.responses.validation import TYPE_NAMES, constraint_keys
from orchweb.hot import constraints
from orchweb.hot.schema import Property
from orchweb.hot.values import Value
from orchweb.hot.versions import NEWTON
from orchweb.resources.base import ResourceType
from orchweb.resources.stand_ins.facts import HeatField, facts_of

_PARAMETER_TYPES = {"integer": "number", "list": "comma_delimited_list", "map": "json", "any": "json"}


def _attributes(resource_type: ResourceType) -> dict[str, str]:
    return {**resource_type.attributes, "show": "Everything that the cloud says about the resource."}


def description_of(resource_type: ResourceType) -> str:
    return inspect.cleandoc(type(resource_type).__doc__ or "")


def support_status(resource_type: ResourceType) -> str:
    """Heat's, except that a type which orchweb cannot deploy is unsupported."""
    status = str((facts_of(resource_type.name) or {}).get("status", "supported")).upper()
    return "UNSUPPORTED" if resource_type.stands_in and status != "HIDDEN" else status


def schema_of(resource_type: ResourceType) -> dict[str, Value]:
    return {
        "resource_type": resource_type.name,
        "properties": {name: _schema(prop) for name, prop in (resource_type.properties or {}).items()},
        "attributes": {name: {"description": text} for name, text in _attributes(resource_type).items()},
        "support_status": {
            "status": support_status(resource_type),
            "message": description_of(resource_type) if resource_type.stands_in else None,
            "version": None,
            "previous_status": None,
        },
    }


def _schema(prop: Property) -> dict[str, Value]:
    inner = {"*": prop.items} if prop.items else prop.keys or {}
    shown = {"type": prop.type, "required": prop.required, "update_allowed": prop.updatable}
    nested = {"schema": {key: _schema(item) for key, item in inner.items()}} if inner else {}
    return shown | {"immutable": isinstance(prop, HeatField) and prop.immutable} | _declaration(prop) | nested


def _declaration(prop: Property) -> dict[str, Value]:
    """What a property has in common with a parameter."""
    rules = [{rule.key: spelt} for rule in prop.constraints if (spelt := _constraint(rule))]
    keys = {"description": prop.description or None, "default": prop.default, "constraints": rules or None}
    return {key: value for key, value in keys.items() if value is not None}


def _constraint(rule: constraints.Constraint) -> Value:
    keys = constraint_keys(rule)
    if isinstance(rule, constraints.Range | constraints.Modulo):
        return {key.removesuffix("Value").removesuffix("Length").lower(): item for key, item in keys.items()}
    return next(iter(keys.values()), None)


def _parameter_type(prop: Property) -> str:
    return _PARAMETER_TYPES.get(prop.type, prop.type)


def hot_template(resource_type: ResourceType) -> dict[str, Value]:
    name, properties = resource_type.name.rpartition("::")[2], resource_type.properties or {}
    outputs = {
        key: {"description": text, "value": {"get_attr": [name, key]}}
        for key, text in _attributes(resource_type).items()
    }
    return {
        "heat_template_version": NEWTON,
        "description": f"Initial template of {name}",
        "parameters": {
            key: {"type": _parameter_type(prop)} | _declaration(prop) for key, prop in properties.items()
        },
        "resources": {
            name: {"type": resource_type.name, "properties": {key: {"get_param": key} for key in properties}}
        },
        "outputs": outputs | {"OS::stack_id": {"value": {"get_resource": name}}},
    }


def cfn_template(resource_type: ResourceType) -> dict[str, Value]:
    """Heat's default, which orchweb can write but not run."""
    name, properties = resource_type.name.rpartition("::")[2], resource_type.properties or {}
    passed = {
        key: {"Fn::Split": [",", {"Ref": key}]} if prop.type == "list" else {"Ref": key}
        for key, prop in properties.items()
    }
    outputs = {
        key: {"Description": text, "Value": {"Fn::GetAtt": [name, key]}}
        for key, text in _attributes(resource_type).items()
    }
    return {
        "HeatTemplateFormatVersion": "2012-12-12",
        "Description": f"Initial template of {name}",
        "Parameters": {key: _cfn_parameter(prop) for key, prop in properties.items()},
        "Resources": {name: {"Type": resource_type.name, "Properties": passed}},
        "Outputs": outputs | {"OS::stack_id": {"Value": {"Ref": name}}},
    }


def _cfn_parameter(prop: Property) -> dict[str, Value]:
    shown: dict[str, Value] = {"Type": TYPE_NAMES[_parameter_type(prop)], "Description": prop.description}
    for rule in prop.constraints:
        shown |= constraint_keys(rule)
    return shown if prop.default is None else shown | {"Default": prop.default}
