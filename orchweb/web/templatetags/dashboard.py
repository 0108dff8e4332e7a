from datetime import datetime
from html import escape
from urllib.parse import quote
from uuid import UUID, uuid4

from django import template
from django.template import RequestContext
from django.utils.html import format_html
from django.utils.safestring import mark_safe

from orchweb.accounts.models import Membership
from orchweb.graph.emphasis import Emphasis
from orchweb.graph.model import Node
from orchweb.graph.styles import NodeStyle
from orchweb.graph.text import clipped
from orchweb.stacks.models.stacks import Stack, Stateful
from orchweb.web.display.streams import StreamRow
from orchweb.web.display.values import ValueLine
from orchweb.web.saved_forms import key_in
from orchweb.web.stack_page.query import PageQueryString

register = template.Library()
register.filter(clipped)


@register.simple_tag(takes_context=True)
def form_key(context: RequestContext) -> UUID:
    """What the page's form is saved under. A form that is opened afresh gets a new one."""
    return key_in(context.request) or uuid4()


@register.simple_tag
def sign(style: NodeStyle) -> str:
    markup = (
        '<svg class="mark style-{}" viewBox="0 0 16 16" aria-hidden="true"><path class="sign" d="{}"/></svg>'
    )
    return format_html(markup, style.slug, style.sign)


@register.simple_tag
def badge(style: NodeStyle | str, text: str = "") -> str:
    """A style may be given by its slug."""
    style = NodeStyle[style.upper()] if isinstance(style, str) else style
    markup = '<span class="badge style-{}">{}{}</span>'
    return format_html(markup, style.slug, sign(style), text or style.label)


@register.filter
def style(subject: Stateful) -> NodeStyle:
    """A rollback that completed is still the end of a failure."""
    if subject.state == "ROLLBACK_COMPLETE":
        return NodeStyle.FAILED
    return NodeStyle.of(subject.action, subject.status)


@register.simple_tag
def moment(when: datetime, form: str = "date") -> str:
    """The page's script puts a time in the reader's zone, and keeps a `relative` time counting."""
    text = f"{when:%H:%M:%S}" if form == "clock" else f"{when:%Y-%m-%d %H:%M} UTC"
    return format_html('<time datetime="{}" data-form="{}">{}</time>', when.isoformat(), form, text)


@register.filter
def duration(seconds: float) -> str:
    if seconds < 0.001:
        return "<1 ms" if seconds else "0 s"
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 60:
        return f"{seconds:.1f}".removesuffix(".0") + " s"
    minutes, rest = divmod(round(seconds), 60)
    parts = ((minutes, "min"), (rest, "s")) if minutes < 60 else ((minutes // 60, "h"), (minutes % 60, "min"))
    return " ".join(f"{number} {unit}" for number, unit in parts if number)


@register.filter
def breakable(text: str) -> str:
    """A long address in the text wraps after a dot, and not in the middle of a name."""
    words = (word.replace(".", ".<wbr>") if len(word) > 40 else word for word in escape(text).split(" "))
    return mark_safe(" ".join(words))


@register.filter
def basename(file: str) -> str:
    return file.rpartition("/")[2]


@register.filter
def has_draft_by(stack: Stack, actor: Membership) -> bool:
    return stack.drafts.filter(user_id=actor.user_id).exists()


@register.filter
def thousands(number: int) -> str:
    return f"{number:,}"


@register.simple_tag(takes_context=True)
def panel_link(context: RequestContext, **changes: object) -> str:
    """A link within a stack's page that changes what the panel shows."""
    return PageQueryString(context.request.GET).panel_link(**changes)


@register.simple_tag(takes_context=True)
def stage_link(context: RequestContext, **changes: object) -> str:
    """A link within a stack's page that leaves the panel alone."""
    return PageQueryString(context.request.GET).stage_link(**changes)


@register.simple_tag
def emphasised(emphasis: Emphasis, node: Node) -> str:
    return " ".join(emphasis.of(node))


@register.simple_tag(takes_context=True)
def linked(context: RequestContext, entry: ValueLine) -> str:
    """A value whose keys lead to their origins. There can be thousands, so the link is made once."""
    here = escape(panel_link(context)) if len(entry.pieces) > 1 else ""
    link = '<a class="traceable" href="{}&amp;value={}">{}</a>'
    parts = (
        link.format(here, quote(path), escape(text)) if path else escape(text) for text, path in entry.pieces
    )
    return mark_safe("".join(parts))


@register.simple_tag
def painted(row: StreamRow) -> str:
    span = '<span class="{}">{}</span>'
    parts = (span.format(classes, escape(text)) if classes else escape(text) for classes, text in row.pieces)
    return mark_safe("".join(parts))
