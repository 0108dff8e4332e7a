from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from functools import reduce

from msgspec.structs import replace

from orchweb.hot import codes
from orchweb.hot.diagnostics.report import Severity
from orchweb.hot.diagnostics.source import Document, SourceMap
from orchweb.hot.evaluation.selector import Selector
from orchweb.hot.loading.loader import load
from orchweb.hot.problems import Problem, ProblemError
from orchweb.hot.schema import Property
from orchweb.hot.secrets.aliases import Aliases
from orchweb.hot.template.reader import Template, read_template
from orchweb.hot.values import MASK, Secret, Value, conceal, is_known, opened, reveal
from orchweb.resources import fields
from orchweb.resources.base import Child, NestingType
from orchweb.resources.nesting.hidden_names import by_original_name, hide_names_in_template, with_hidden_types
from orchweb.resources.resource import ChildStack, PlanContext, Resource
from orchweb.resources.software import REGION

LONGEST_TIMEOUT = 10**7


class RemoteStack(NestingType):
    """A stack made from the text of a template, on the same cloud as its parent."""

    name = "OS::Heat::Stack"
    properties = {
        "template": fields.text("The template, usually from get_file.", required=True, updatable=True),
        "parameters": Property("map", "Its parameters, taken as a root's are.", default={}, updatable=True),
        "timeout": fields.integer("How many minutes each action may take.", updatable=True),
        "context": Property(
            "map",
            "Where to make the stack.",
            updatable=True,
            keys={
                "region_name": fields.text(f"Any but {REGION} is refused."),
                "credential_secret_id": fields.text("Refused, since it stands for another cloud."),
                "ca_cert": fields.text("Unused, since no connection is made."),
                "insecure": fields.flag("Unused, since no connection is made.", default=False),
            },
        ),
    }
    attributes = {"stack_name": "The name of the stack.", "outputs": "Its outputs, by name."}

    def plan(self, resource: Resource, context: PlanContext) -> Iterable[Problem]:
        resource.attributes = {"stack_name": resource.physical_name} if resource.physical_id else {}
        hide_names_in_template(resource, resource.properties["template"], context)
        cloud = resource.properties["context"]
        for name, allowed in (("region_name", REGION), ("credential_secret_id", None)):
            value = cloud[name] if isinstance(cloud, dict) else None
            if not is_known(value) or reveal(value) in (None, "", allowed):
                continue
            if context.rehearsing:
                message = "The stack is rehearsed on its parent's cloud, whatever {name} says."
                yield codes.ASSUMED(message, name=name, at=("properties", "context", name))
            else:
                problem = codes.UNSUPPORTED_FEATURE(
                    "orchweb makes stacks on their parent's cloud only, so it cannot honour {name} {value}.",
                    name=name,
                    value=value,
                    at=("properties", "context", name),
                    hint=f"Leave {name} out, or deploy that template as a stack of its own.",
                )
                yield problem if context.deploying else replace(problem, severity=Severity.NOTE)

    def child(self, resource: Resource, context: PlanContext) -> Child | None:
        if not is_known(resource["template"]):
            return None
        template, parameters = _template(resource, context), opened(resource.properties["parameters"])
        if not isinstance(parameters, dict):
            parameters = dict.fromkeys(template.parameters, parameters)
        parameters = Aliases.kept_in(resource.data).in_keys(parameters)
        return Child(template, parameters, ("properties", "parameters"), isolated=True)

    def deadline(self, resource: Resource) -> datetime | None:
        minutes = min(resource["timeout"] or 0, LONGEST_TIMEOUT)
        return resource.started_at + timedelta(minutes=minutes) if minutes > 0 else None

    def built(self, resource: Resource) -> None:
        resource.attributes = {"stack_name": resource.physical_name}

    def read_export(self, resource: Resource, exported: Mapping[str, Value]) -> None:
        if "resources" not in exported:
            hint = "Export that stack too, and copy its resources into this entry, under the key resources."
            message = "The export names the stack {name}, but does not hold its resources."
            raise ProblemError(codes.RESOURCE_FAILED(message, name=resource.name, hint=hint))

    def attribute(self, resource: Resource, name: str, selector: Selector) -> Value:
        if name != "outputs" or resource.child is None:
            return super().attribute(resource, name, selector)
        outputs = {key: _output(resource.child, key) for key in resource.child.output_names}
        outputs = by_original_name(resource, outputs)
        is_secret = isinstance(resource.properties["template"], Secret)
        return selector.select(conceal(outputs) if is_secret else outputs)


def _output(child: ChildStack, name: str) -> Value:
    """As in Heat, a broken output is null. The child warns of it."""
    with suppress(ProblemError):
        return child.output(name)
    return None


def _template(resource: Resource, context: PlanContext) -> Template:
    """The file that has this text, so that diagnostics point into it. Otherwise the text as a file apart."""
    bundle, text, source = context.bundle, resource["template"], context.source / "properties" / "template"
    if copies := [name for name, content in bundle.files.items() if content == text]:
        with suppress(LookupError, TypeError, ProblemError):
            written = reduce(lambda data, step: data[step], (*source.path, "get_file"), source.document.data)
            if (named := bundle.find(written, source.file)) in copies:
                copies = [named]
        return bundle.template(copies[0])
    name = f"{source.file} ({source.dotted})"
    if not isinstance(resource.properties["template"], Secret):
        return read_template(*load(name, text, bundle.limits))
    try:
        data = Aliases.kept_in(resource.data).in_template(load(name, text, bundle.limits)[0].data)
    except ProblemError:
        message = "The template cannot be parsed. It holds a secret, so its text is not shown."
        raise ProblemError(codes.SYNTAX(message, at=source)) from None
    template = with_hidden_types(read_template(Document(name, data, lambda: SourceMap(MASK)), []), context)
    outputs = {key: replace(output, description="") for key, output in template.outputs.items()}
    return replace(template, description="", outputs=outputs)  # Descriptions are stored in the clear.
