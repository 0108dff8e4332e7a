from collections.abc import Iterable

from orchweb.hot import codes
from orchweb.hot.constraints import AllowedPattern
from orchweb.hot.problems import Problem, ProblemError
from orchweb.hot.schema import Property
from orchweb.hot.values import Secret, Value, measure, reveal
from orchweb.resources import fields
from orchweb.resources.base import Step
from orchweb.resources.heat.software_config import GROUP, SoftwareConfig
from orchweb.resources.resource import Context, PlanContext, Resource

_ONE_LINE = [AllowedPattern(r"[^\r\n]*", description="It goes into a header, so it must be one line.")]


class MultipartMime(SoftwareConfig):
    """Joins texts and other configs into one MIME message, for cloud-init."""

    name = "OS::Heat::MultipartMime"
    properties = {
        "group": GROUP,
        "parts": fields.records(
            "The parts, in order.",
            {
                "config": fields.text("The text, or the id of a config.", required=True),
                "filename": Property("string", constraints=_ONE_LINE),
                "type": fields.choice(
                    "The parts of a multipart are added one by one.", "text", "multipart", default="text"
                ),
                "subtype": Property(
                    "string", "By default the filename less its ending, or plain.", constraints=_ONE_LINE
                ),
            },
            default=[],
        ),
    }
    attribute_sources = {"config": "parts"}

    def plan(self, resource: Resource, context: PlanContext) -> Iterable[Problem]:
        return ()

    def content(self, resource: Resource, context: Context) -> Value:
        parts = [
            part | {"config": _text(part["config"], index, context)}
            for index, part in enumerate(resource.properties["parts"])
        ]
        message = _message(reveal(parts))
        resource.attributes = {"config": Secret(message) if measure(parts).secret else message}
        return resource.attributes["config"]

    def adopt(self, resource: Resource, context: Context) -> Step:
        if stored := context.software.config(resource.physical_id):
            resource.attributes = {"config": stored.config}
        return super().adopt(resource, context)


def _text(given: Value, index: int, context: Context) -> Value:
    stored = context.software.config(reveal(given))
    if stored and not isinstance(reveal(stored.config), str):
        message = "A part must be text, and the config {name} holds none."
        at = ("properties", "parts", index, "config")
        raise ProblemError(codes.WRONG_TYPE(message, name=stored.name, at=at))
    return stored.config if stored else given


def _message(parts: Iterable[dict[str, Value]]) -> str:
    from orchweb.resources.heat import mime

    pieces = []
    for part in parts:
        if part["type"] == "text":
            pieces.append(mime.part(part["config"], part["subtype"], part["filename"]))
        else:
            pieces += mime.decoded_parts_in(part["config"])
    return mime.joined(pieces)
