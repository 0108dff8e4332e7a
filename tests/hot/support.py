"""Validates templates that are written without their version line."""

from textwrap import dedent

from orchweb.engine.blueprint.model import Blueprint
from orchweb.engine.plan.validate import validate
from orchweb.hot.limits import Limits
from orchweb.hot.values import reveal

VERSION = "heat_template_version: 2021-04-16\n"


def template(text):
    """The version goes last, so that lines keep their numbers."""
    text = dedent(text).strip("\n") + "\n"
    return text if "_template_version" in text or "FormatVersion" in text else text + VERSION


def validated(main, *environments, files=None, limits=None, deploying=False, **options):
    texts = {name: template(text) for name, text in {"main.yaml": main, **(files or {})}.items()}
    named = {f"env{index or ''}.yaml": dedent(text).lstrip("\n") for index, text in enumerate(environments)}
    plan = Blueprint(texts | named, "main.yaml", list(named), **options)
    return validate(plan, limits or Limits(), deploying=deploying)


def check(*args, **kwargs):
    return validated(*args, **kwargs).diagnostics


def found(*args, **kwargs):
    return [
        (diagnostic.severity, diagnostic.code, diagnostic.file, diagnostic.line)
        for diagnostic in check(*args, **kwargs)
    ]


def codes(*args, **kwargs):
    return [diagnostic.code for diagnostic in check(*args, **kwargs)]


def outputs(*args, **kwargs):
    result = validated(*args, deploying=True, **kwargs)
    assert result.is_valid, result.diagnostics
    return {name: reveal(output.value) for name, output in result.root.outputs.items()}


def output(value):
    return f"outputs:\n  o:\n    value: {value}\n"


def group(definition, count=2, **properties):
    rest = "".join(f", {name}: {value}" for name, value in properties.items())
    return (
        f"{{type: OS::Heat::ResourceGroup, properties: {{count: {count}, resource_def: {definition}{rest}}}}}"
    )


def holding(value):
    return f"{{type: OS::Heat::Value, properties: {{value: {value}}}}}"
