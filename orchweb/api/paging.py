"""Heat's paging: sort keys, a direction, a limit, and the id of the last item seen."""

from collections.abc import Mapping
from typing import Any, TypeVar

from django.db.models import Model, Q, QuerySet
from rest_framework.exceptions import ValidationError

Row = TypeVar("Row", bound=Model)


def page(
    rows: QuerySet[Row],
    query: Mapping[str, Any],
    *,
    among: QuerySet[Any],
    keys: Mapping[str, str],
    marked_by: str = "pk",
) -> QuerySet[Row]:
    """`keys` maps sort keys to fields; by default the first applies, newest first. Heat skips other keys.

    The marker is looked for `among` rows that were not filtered, since it may no longer match.
    """
    chosen = [keys[key] for key in query.get("sort_keys", ()) if key in keys]
    fields = list(dict.fromkeys([*(chosen or [next(iter(keys.values()))]), "pk"]))
    descending = query.get("sort_dir", "asc" if chosen else "desc") == "desc"
    if "marker" in query:
        last = among.filter(**{marked_by: query["marker"]}).values(*fields).first()
        if last is None:
            raise ValidationError({"marker": ["Nothing in this list has that id."]})
        beyond = Q()
        for index, field in enumerate(fields):
            ties = {earlier: last[earlier] for earlier in fields[:index]}
            beyond |= Q(**ties, **{f"{field}__{'lt' if descending else 'gt'}": last[field]})
        rows = rows.filter(beyond)
    limit: int | None = query.get("limit")
    return rows.order_by(*(f"-{field}" if descending else field for field in fields))[:limit]
