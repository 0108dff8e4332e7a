"""The answer to `/validate`: a template's parameters, and those of the templates nested in it."""

from collections.abc import Iterator, Mapping

from orchweb.engine.plan.validate import Validation
from orchweb.engine.tree import ResourceNode, StackNode
from orchweb.heat import wording
from orchweb.heat.export import environment_of
from orchweb.hot import constraints
from orchweb.hot.diagnostics.report import Severity
from orchweb.hot.environment.registry import is_template_name
from orchweb.hot.template.parameters import Parameter
from orchweb.hot.values import MASK, Unknown, Value, is_known, transform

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
    body = dict(validation.secrets.mask_value(body, keys=False))  # Keys are the API's, or names.
    body["Environment"] = validation.secrets.mask_document(environment)
    for name, parameter in root.template.parameters.items():
        # Heat's tests expect the default back. The caller has just sent it, in the template itself.
        if not nested and parameter.default is not None and name not in root.environment.defaults:
            body["Parameters"][name]["Default"] = parameter.default
    return body | warnings_of(validation)


def warnings_of(validation: Validation) -> dict[str, Value]:
    """With nothing to warn of there is no key, and so the body is just Heat's."""
    found = validation.diagnostics
    warned = any(diagnostic.severity is not Severity.NOTE for diagnostic in found)
    return {"diagnostics": [diagnostic.to_json() for diagnostic in found]} if warned else {}


def _children(stack: StackNode) -> Iterator[tuple[ResourceNode, StackNode]]:
    """A group with no members, or an unknown number, shows one."""
    return ((node, child) for node in stack.nodes.values() if (child := node.sample or node.child))


def _template(stack: StackNode, given: Mapping[str, Value], nested: bool) -> dict[str, Value]:
    template, defaults = stack.template, stack.environment.defaults
    parameters = {}
    for name, parameter in template.parameters.items():
        default = defaults[name].value if name in defaults else parameter.default
        parameters[name] = _parameter(parameter, default, given.get(name))
    body: dict[str, Value] = {"Description": template.description or wording.NO_DESCRIPTION}
    body["Parameters"] = parameters
    if template.parameter_groups:
        body["ParameterGroups"] = template.parameter_groups
    if nested and (children := list(_children(stack))):
        body["NestedParameters"] = {
            node.definition.name: {"Type": node.definition.type}
            | _template(child, child.made_from.parameters if child.made_from else {}, True)
            for node, child in children
        }
    return body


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
    if notes := [constraint.description for constraint in parameter.constraints if constraint.description]:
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
