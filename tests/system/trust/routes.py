"""Every route of the URLconf, and a path to each."""

import re
from dataclasses import dataclass
from urllib.parse import quote, unquote

from django.urls import URLResolver, get_resolver, resolve
from django.utils.regex_helper import normalize

UNDERIVABLE = {
    r"(?:v1|identity)(?:/|$)": "v1/%(project)s/nothing",
    r"admin/(?P<url>.*)$": "admin/nothing/here/",
}
"""A form for each regular expression that gives none by itself."""
NEEDED_QUERIES = {"output.txt": "?of=node.job", "console.html": "?of=node.box", "console.txt": "?of=node.box"}


@dataclass(frozen=True)
class Route:
    form: str
    """Such as `stacks/%(stack_id)s/`."""
    view: object

    def __str__(self):
        return "/" + re.sub(r"%\((\w+)\)s", r"<\1>", self.form)

    @property
    def is_admin(self):
        return self.form.startswith("admin/")

    @property
    def is_api(self):
        return self.form.startswith(("v1/", "identity"))

    def values(self, ids):
        """A parameter is looked up as `WORD BEFORE IT/NAME`, and then as `NAME`."""
        values = {}
        for match in re.finditer(r"%\((\w+)\)s", self.form):
            before, name = self.form[: match.start()].rstrip("/").rpartition("/")[2], match[1]
            values[name] = ids.get(f"{before}/{name}", ids.get(name))
            assert values[name] is not None, f"{self} needs a value for <{name}>. Add one to World.ids."
        return values

    def path(self, ids):
        path = "/" + self.form % {
            name: quote(str(value), safe=":") for name, value in self.values(ids).items()
        }
        assert resolve(unquote(path)).func is self.view, f"{path} does not lead to {self}."
        return path + NEEDED_QUERIES.get(path.rpartition("/")[2], "")


def all_routes(resolver=None, prefix=""):
    for entry in (resolver or get_resolver()).url_patterns:
        expression = prefix + entry.pattern.regex.pattern.removeprefix("^")
        if isinstance(entry, URLResolver):
            yield from all_routes(entry, expression)
        elif expression in UNDERIVABLE:
            yield Route(UNDERIVABLE[expression], entry.callback)
        else:
            yield from (Route(form, entry.callback) for form, _ in normalize(expression))
