"""The dashboard, the API and the admin console hide the same things."""

import pytest

from orchweb.accounts.models import Role
from tests.api.support import Api, links, row_of, text
from tests.support import hot, new_member, resource
from tests.system.trust.visitors import Visitor

FILES = {"db.yaml": hot(parameters={"pw": text(hidden=True), "seen": text()})}
WAYS = {
    "key": ("plover-anvil", resource("Value", value={"for-plover-anvil": "public-word"})),
    "number": ("91735082", resource("Value", value=[91735082, "public-word"])),
    "word": ("Zq7x9", resource("Value", value="Zq7x9 public-word")),
    "name": ("q~7", resource("db.yaml", pw="q~7", seen="public-word")),
}


@pytest.mark.parametrize("way", WAYS)
def test_every_surface_masks_a_secret_by_its(way, member):
    secret, definition = WAYS[way]
    main = hot({"it": definition}, parameters={"hidden": text(hidden=True)})
    stack = Api(member).create(main, files=FILES, parameters={"hidden": secret})
    row, reader = row_of(stack).resources.get(), new_member(member.project, Role.READER)
    event = Api(reader).get(f"{stack}/resources/it/events")["events"][0]
    superuser = Visitor(new_member(is_staff=True, is_superuser=True))
    pages = [Visitor(reader).send("GET", url) for url in (links(event)["self"], f"{stack}/template")]
    pages.append(Visitor(reader).send("GET", f"/stacks/{row.root_id}/?node={row.pk}"))
    pages.append(superuser.send("GET", f"/admin/stacks/resource/{row.pk}/change/"))
    assert ["public-word" in page.text for page in pages] == [True] * 4
    assert [secret in page.text for page in pages] == [False] * 4
