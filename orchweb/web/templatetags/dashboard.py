import re
from datetime import datetime

from django import template
from django.template import RequestContext
from django.template.defaulttags import querystring
from django.utils.html import format_html

from orchweb.graph.looks import Look
from orchweb.stacks.models.stacks import Stateful

register = template.Library()

_TERMINAL_CODES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")


@register.simple_tag
def sign(look: Look) -> str:
    markup = (
        '<svg class="mark look-{}" viewBox="0 0 16 16" aria-hidden="true"><path class="sign" d="{}"/></svg>'
    )
    return format_html(markup, look.slug, look.sign)


@register.simple_tag
def badge(look: Look | str, text: str = "") -> str:
    """A look may be given by its slug."""
    look = Look[look.upper()] if isinstance(look, str) else look
    return format_html('<span class="badge look-{}">{}{}</span>', look.slug, sign(look), text or look.label)


@register.filter
def look(subject: Stateful) -> Look:
    """A rollback that completed is still the end of a failure."""
    return Look.FAILED if subject.state == "ROLLBACK_COMPLETE" else Look.of(subject.action, subject.status)


@register.simple_tag
def moment(when: datetime, form: str = "date") -> str:
    """The page's script puts it in the reader's time zone."""
    text = f"{when:%H:%M:%S}" if form == "clock" else f"{when:%Y-%m-%d %H:%M} UTC"
    return format_html('<time datetime="{}" data-form="{}">{}</time>', when.isoformat(), form, text)


@register.simple_tag(takes_context=True)
def goto(context: RequestContext, **changes: object) -> str:
    """A link within a stack's page. Folding lasts, and so does the selection, but a reveal does not."""
    return (
        querystring(context, None, **({"tab": None, "file": None, "line": None, "reveal": None} | changes))
        or "?"
    )


@register.filter
def plain(output: str | None) -> str:
    """A script's output, without the codes that colour it on a terminal."""
    return _TERMINAL_CODES.sub("", output or "").encode(errors="replace").decode()
