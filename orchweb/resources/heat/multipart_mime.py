import posixpath
from collections.abc import Iterable, Iterator
from email import message_from_string
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText

from orchweb.hot import codes
from orchweb.hot.constraints import AllowedPattern
from orchweb.hot.problems import Problem, ProblemError
from orchweb.hot.schema import Property
from orchweb.hot.values import Secret, Value, measure, reveal
from orchweb.resources import fields
from orchweb.resources.base import Step
from orchweb.resources.heat.software_config import GROUP, SoftwareConfig
from orchweb.resources.nova.user_data import mime_part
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
        pieces = [piece for part in reveal(parts) for piece in _pieces(part)]
        message = MIMEMultipart(_subparts=pieces).as_string()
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


def _pieces(part: dict[str, Value]) -> Iterator[MIMEText]:
    if part["type"] == "text":
        yield _piece(part["config"], part["subtype"], part["filename"])
    elif (message := message_from_string(part["config"])).is_multipart():
        for inner in (piece for piece in message.walk() if not piece.is_multipart()):
            encoded = inner.get("Content-Transfer-Encoding", "").lower() in ("base64", "quoted-printable")
            body = inner.get_payload(decode=True) if encoded else inner.get_payload()
            # Base64 can hold any bytes.
            text = body.decode(errors="replace") if isinstance(body, bytes) else str(body)
            yield _piece(text, inner.get_content_subtype(), inner.get_filename())


def _piece(text: str, subtype: str | None, filename: str | None) -> MIMEText:
    return mime_part(text, subtype or posixpath.splitext(filename or "plain")[0], filename)
