"""The MIME messages that cloud-init reads. `email` is slow to import, so import this where it is used."""

import posixpath
from collections.abc import Iterator, Sequence
from email import message_from_string
from email.message import Message
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText


def part(text: str, subtype: str | None, filename: str | None) -> Message:
    made = MIMEText(text, subtype or posixpath.splitext(filename or "plain")[0])
    if filename:
        made.add_header("Content-Disposition", "attachment", filename=filename)
    return made


def joined(parts: Sequence[Message]) -> str:
    return MIMEMultipart(_subparts=parts).as_string()


def parts_in(text: str) -> list[Message] | None:
    """At every depth. None if the text is no multipart."""
    message = message_from_string(text)
    return [inner for inner in message.walk() if not inner.is_multipart()] if message.is_multipart() else None


def decoded_parts_in(text: str) -> Iterator[Message]:
    for inner in parts_in(text) or ():
        encoded = inner.get("Content-Transfer-Encoding", "").lower() in ("base64", "quoted-printable")
        body = inner.get_payload(decode=True) if encoded else inner.get_payload()
        # Base64 can hold any bytes.
        content = body.decode(errors="replace") if isinstance(body, bytes) else str(body)
        yield part(content, inner.get_content_subtype(), inner.get_filename())
