"""Reads the fields of `parts/attachments.html` from a request, and does what they ask."""

from collections.abc import Mapping
from typing import Any

from django.core.exceptions import BadRequest
from django.http import HttpRequest
from msgspec.structs import replace

from orchweb.hot.diagnostics.spelling import listed
from orchweb.hot.loading.loader import parse_json
from orchweb.web.forms.fields import names_in
from orchweb.web.uploads import changes, packing
from orchweb.web.uploads.archives import UploadError, offers_in
from orchweb.web.uploads.attachments import Attachments
from orchweb.web.uploads.paths import normalised
from orchweb.web.uploads.placement import items_in
from orchweb.web.uploads.selection import Offer, no_room, select, sources_in

ACTIONS = frozenset(("attach", "remove", "place", "undo"))
"""A post with one of these changes the files, and does not send the form."""

MAX_ZIPS = 5
"""Each may expand to the limit on all the files."""

Offers = dict[str, Offer | str]


def kept_in(fields: Mapping[str, Any]) -> Attachments:
    try:
        attached = packing.unpack(fields)
    except packing.DAMAGE:
        raise _damaged() from None
    environments = names_in(fields.get("environments", ""))
    return replace(attached, root=fields.get("root", ""), chosen_environments=environments)


def received(request: HttpRequest) -> Attachments:
    posted, attached = request.POST, kept_in(request.POST)
    try:
        in_folders = _in_folders(request)
        if "undo" in posted:
            attached = changes.undo(attached)
        if "place" in posted:
            number, _, place = posted["place"].partition(":")
            attached = changes.answer(attached, int(number), place)
    except packing.DAMAGE:
        raise _damaged() from None
    if in_folders or "files" in request.FILES:
        attached = _with_uploads(attached, request, in_folders)
    return changes.remove(attached, posted.getlist("remove")) if "remove" in posted else attached


def wants_only_files(request: HttpRequest) -> bool:
    """The page's script asks for nothing but `parts/attachments.html`."""
    return "X-Live" in request.headers and not ACTIONS.isdisjoint(request.POST)


def _damaged() -> BadRequest:
    return BadRequest("The form's hidden fields are damaged.")


def _in_folders(request: HttpRequest) -> Offers:
    """Django drops an upload's folders, so the page's script sends them beside it.

    The script also names what it did not send, with its size, or with null if it could not read that.
    """
    uploads = request.FILES.getlist("folder")
    paths = parse_json(request.POST.get("paths") or "[]")
    if len(paths) != len(uploads):
        paths = [upload.name for upload in uploads]
    offers: Offers = {
        normalised(path): _unsent(size)
        for path, size in parse_json(request.POST.get("unsent") or "{}").items()
    }
    for path, upload in zip(paths, uploads, strict=True):
        offers[normalised(path)] = Offer(upload.size or 0, upload.read)
    return offers


def _unsent(size: int | None) -> str:
    if size is None:
        return "could not be read by the browser. It may be a broken link"
    return (
        no_room(size)
        if size > 0
        else "is one of too many files in its folder. If the stack uses it, add it by itself"
    )


def _with_uploads(attached: Attachments, request: HttpRequest, in_folders: Offers) -> Attachments:
    """A zip inside a folder is only a file, which a template may read."""
    pasted = request.POST.get("template", ""), request.POST.get("environment", "")
    known, problems = [*sources_in(attached.entries).values(), *pasted], list[str]()
    items = items_in(select(in_folders, known)) if in_folders else []
    siblings = [item.name for item in items] if len(items) > 1 else []
    zips = 0
    for upload in request.FILES.getlist("files"):
        name = normalised(str(upload.name))
        try:
            if not name.lower().endswith(".zip"):
                items += items_in(select({name: Offer(upload.size or 0, upload.read, is_chosen=True)}, ()))
            elif (zips := zips + 1) <= MAX_ZIPS:
                items += items_in(select(offers_in(name, upload), known))
            else:
                raise UploadError(
                    f"{name} was not read, since only {MAX_ZIPS} zips are at once. Add it again."
                )
        except UploadError as refusal:
            problems.append(str(refusal))
    added = changes.add(attached, items, siblings) if items else attached
    if added.questions and sum(map(len, packing.pack(added).values())) > packing.budget():
        names = listed(question.item.name for question in added.questions)
        problems.append(
            f"There is no room for two versions of {names}. Remove the older one, and add it again."
        )
        added = attached
    return replace(added, problems=problems)
