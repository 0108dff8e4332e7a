"""Templates as data, written out with one resource on each line."""

import json

from tests.hot import support


def ref(name):
    return {"get_resource": name}


def param(name):
    return {"get_param": name}


def resource(kind, depends_on=(), condition=True, **properties):
    name = kind if kind.endswith(".yaml") else f"OS::{kind}"
    return {"type": name, "depends_on": list(depends_on), "condition": condition, "properties": properties}


def server(**properties):
    return resource("Nova::Server", flavor="m1.tiny", image="cirros", **properties)


def group(member, count=2, **options):
    definition = {key: member[key] for key in ("type", "properties")}
    return resource("Heat::ResourceGroup", count=count, resource_def=definition, **options)


def text_of(resources, parameters=None, outputs=None):
    """The parameter `on` is always there, and false."""
    declared = {"on": {"type": "boolean", "default": False}} | {
        name: given if isinstance(given, dict) else {"type": given}
        for name, given in (parameters or {}).items()
    }
    lines = [f"  {name}: {json.dumps(definition)}" for name, definition in resources.items()]
    values = {name: {"value": value} for name, value in (outputs or {}).items()}
    return "\n".join(
        ["resources:", *lines, f"parameters: {json.dumps(declared)}", f"outputs: {json.dumps(values)}"]
    )


def check(resources, parameters=None, outputs=None, **children):
    """The diagnostics, none of which may be an error."""
    files = {f"{name}.yaml": text for name, text in children.items()}
    found = support.check(text_of(resources, parameters, outputs), files=files)
    assert [diagnostic.message for diagnostic in found if diagnostic.is_error] == []
    return found


def codes(*arguments, **children):
    return [diagnostic.code for diagnostic in check(*arguments, **children)]


def hidden(value, kind="string"):
    return {"type": kind, "hidden": True, "default": value}


def shown(diagnostics):
    return json.dumps([diagnostic.to_json() for diagnostic in diagnostics])
