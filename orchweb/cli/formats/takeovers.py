"""What a take-over would do, as text."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from click import style

from orchweb.cli.formats import text
from orchweb.cli.terminal import counted, plain
from orchweb.hot.diagnostics.report import Diagnostic

MAX_LISTED = 50


def plan(planned: dict[str, Any], name: str, where: str) -> Iterator[str]:
    resources = planned["resources"]
    yield style(
        plain(f"Plan: take over {counted(len(resources), 'resource')} as {name} ({where})."), bold=True
    )
    for resource_type, count in Counter(resource["type"] for resource in resources).most_common():
        yield f"  {count:>5,} {plain(resource_type)}"
    if objects := [resource for resource in resources if resource["is_cloud_object"]]:
        yield from ("", "These stay as they are on the cloud:")
        for resource in objects[:MAX_LISTED]:
            yield plain(f"  = {resource['resource']}   {resource['type']}   {resource['physical_id'] or ''}")
        if unlisted := len(objects[MAX_LISTED:]):
            yield f"  and {unlisted:,} more, which --format json lists"
    yield ""
    for found in planned["diagnostics"]:
        yield from (*text.diagnostic(Diagnostic.from_json(found)), "")
