import html
import re

from orchweb.stacks import operations
from orchweb.stacks.clouds import local_cloud
from tests.cloud import kinds
from tests.resources.infrastructure import volume
from tests.support import hot, resource
from tests.web.editing.support import Tab, preview
from tests.web.support import client_of, text_of, url_of

TABS = ("overview", "events", "source")


def apply_as_shown(client, stack, page):
    form = page.text.partition('id="apply"')[2].partition("</form>")[0]
    fields = {}
    for name, value in re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', form):
        fields.setdefault(name, []).append(html.unescape(value))
    assert client.post(url_of(stack, "edit/preview/"), fields).status_code == 302


def test_the_preview_offers_the_move_of_a_protected_volume_and_applies_it(stacks, member):
    stack, client = stacks.create(hot({"data": volume()})), client_of(member)
    disk = stacks.ids(stack)["data"]
    operations.protect(member, stack, ["data"])
    Tab(client, stack).replace("data:", "<b>disk:")
    offer = re.search(r'href="(\?[^"]*)"[^>]*>Move it', preview(client, stack).text)[1]
    page = client.get(url_of(stack, "edit/preview/") + html.unescape(offer))
    assert "move <b>disk OS::Cinder::Volume · moved from data" in text_of(page)
    assert "Nothing is destroyed." in text_of(page)
    apply_as_shown(client, stack, page)
    assert (stacks.ids(stacks.wait(stack)), stack.protected) == ({"<b>disk": disk}, ["<b>disk"])


def test_the_preview_shows_how_an_import_differs_or_why_it_is_refused(stacks, member):
    stack, client = stacks.create(hot()), client_of(member)
    net = local_cloud(member.project_id).create(kinds.NETWORK, {"name": "by-hand"}, "")["id"]
    Tab(client, stack).type(hot({"net": resource("OS::Neutron::Net", name="ours")}))
    refused = client.get(url_of(stack, "edit/preview/"), {"import": "net", "id": "nothing"})
    assert "the cloud has no network with that id" in text_of(refused)
    assert "Leave out" in text_of(refused)
    page = client.get(url_of(stack, "edit/preview/"), {"import": "net", "id": net})
    assert re.search(f"takes over {net}, and changes it to agree.*by-hand.*ours", text_of(page))
    apply_as_shown(client, stack, page)
    assert stacks.ids(stacks.wait(stack)) == {"net": net}


def test_the_pages_show_what_has_moved_into_a_stack_that_was_never_built(stacks, member):
    stack, client = stacks.create(hot({"data": volume()})), client_of(member)
    main = hot({"bad": resource("TestResource", fail=True), "db": resource("db.yaml", ["bad"])})
    options = operations.Options(moves={"data": "db.disk"})
    stacks.update(stack, main, {"db.yaml": hot({"disk": volume()})}, options=options)
    assert "Moved from data" in text_of(client.get(url_of(stack), {"node": "db.disk", "tab": "events"}))
    queries = [{"node": node, "tab": tab} for node in ("db", "db.disk") for tab in TABS]
    for query in (*queries, {"view": "timeline"}, {"view": "topology"}):
        assert client.get(url_of(stack), query).status_code == 200
