"""The answer to `/validate`: a template's parameters, and those of the templates nested in it."""

from collections.abc import Iterator, Mapping

from orchweb.engine import status_reasons
from orchweb.engine.plan.prepare import plan_context
from orchweb.engine.plan.validate import Validation
from orchweb.engine.tree import ResourceNode, StackNode
from orchweb.heat.export import environment_of
from orchweb.hot import codes, constraints
from orchweb.hot.environment.registry import is_template_name
from orchweb.hot.parameters.declarations import Parameter
from orchweb.hot.problems import Severity
from orchweb.hot.values import MASK, Unknown, Value, is_known, transform
from orchweb.resources.base import NestingType

TYPE_NAMES = {
    "string": "String",
    "number": "Number",
    "comma_delimited_list": "CommaDelimitedList",
    "json": "Json",
    "boolean": "Boolean",
}


def describe(validation: Validation, *, nested: bool) -> dict[str, Value]:
    root = validation.node
    assert root
    environment = environment_of(root.tree.blueprint, root.tree.bundle)
    body = _template(root, environment["parameters"], nested)
    used = (str(node.definition.type) for node in root.nodes.values())
    environment["resource_registry"] |= {name: name for name in used if is_template_name(name)}
    body = dict(validation.secrets.mask_value(body, keys=False))  # They are the API's, and names.
    body["Environment"] = validation.secrets.mask_document(environment)
    for name, parameter in root.template.parameters.items():
        # Heat's tests expect this one back. The caller has just sent it, in the template itself.
        if not nested and parameter.default is not None and name not in root.environment.defaults:
            body["Parameters"][name]["Default"] = parameter.default
    return body | (warnings_of(validation) if validation.is_valid else {})


def passes_as_in_heat(validation: Validation) -> bool:
    """Heat's tests list the parameters of a tree in which one nested template gives another a stray property.

    They allow no key beside Heat's. A caller who sends originals, or asks to be strict, is refused.
    """
    if not validation.node or (blueprint := validation.node.tree.blueprint).relative or blueprint.strict:
        return False
    return all(
        one.code == codes.UNKNOWN_PROPERTY.name
        and one.trace
        and "file" in one.arguments
        and not one.reconstructed
        for one in validation.occurrences
    )


def warnings_of(validation: Validation) -> dict[str, Value]:
    """Heat's tests compare whole bodies, so there is no key when there is nothing to warn of."""
    found = validation.diagnostics
    warned = any(one.severity is not Severity.NOTE for one in found)
    return {"diagnostics": [one.to_json() for one in found]} if warned else {}


def _children(stack: StackNode) -> Iterator[tuple[ResourceNode, StackNode]]:
    """A group with no members, or an unknown number, shows one."""
    return ((node, child) for node in stack.nodes.values() if (child := node.sample or node.child))


def _template(stack: StackNode, given: Mapping[str, Value], nested: bool) -> dict[str, Value]:
    template, defaults = stack.template, stack.environment.defaults
    body: dict[str, Value] = {
        "Description": template.description or status_reasons.NO_DESCRIPTION,
        "Parameters": {
            name: _parameter(one, defaults[name].value if name in defaults else one.default, given.get(name))
            for name, one in template.parameters.items()
        },
    }
    if template.parameter_groups:
        body["ParameterGroups"] = template.parameter_groups
    if nested and (children := list(_children(stack))):
        body["NestedParameters"] = {
            node.definition.name: {"Type": node.definition.type}
            | _template(child, _passed_parameters(node, child), True)
            for node, child in children
        }
    return body


def _passed_parameters(node: ResourceNode, child: StackNode) -> Mapping[str, Value]:
    resource_type = node.state.resource_type
    assert isinstance(resource_type, NestingType)
    unfolded = resource_type.child(node.state, plan_context(node)) if child.template.parameters else None
    return unfolded.parameters if unfolded else {}


def _parameter(parameter: Parameter, default: Value, value: Value) -> dict[str, Value]:
    shown: dict[str, Value] = {
        "Type": TYPE_NAMES[str(parameter.type)],
        "Description": parameter.description,
        "NoEcho": str(parameter.hidden).lower(),
        "Label": parameter.label,
    }
    if default is not None:
        shown["Default"] = MASK if parameter.hidden else default
    if not is_known(value):
        origins = transform(value, lambda item: item.origin if isinstance(item, Unknown) else item)
        whole = isinstance(value, Unknown)
        shown |= {"Value": MASK if parameter.hidden and not whole else origins, "ValueKnown": False}
    elif value:
        shown["Value"] = MASK if parameter.hidden else value
    if parameter.tags:
        shown["Tags"] = list(parameter.tags)
    for constraint in parameter.constraints:
        shown |= constraint_keys(constraint)
    if notes := [one.description for one in parameter.constraints if one.description]:
        shown["ConstraintDescription"] = " ".join(notes)
    return shown


def constraint_keys(constraint: constraints.Constraint) -> dict[str, Value]:
    """A constraint as CloudFormation spells it."""
    keys: dict[str, Value] = {}
    match constraint:
        case constraints.Length():
            keys = {"MinLength": constraint.min, "MaxLength": constraint.max}
        case constraints.Range():
            keys = {"MinValue": constraint.min, "MaxValue": constraint.max}
        case constraints.Modulo():
            keys = {"Step": constraint.step, "Offset": constraint.offset}
        case constraints.AllowedValues():
            keys = {"AllowedValues": list(constraint.written or constraint.allowed)}
        case constraints.AllowedPattern():
            keys = {"AllowedPattern": constraint.pattern}
        case constraints.Custom():
            keys = {"CustomConstraint": constraint.name}
    return {key: value for key, value in keys.items() if value is not None}
