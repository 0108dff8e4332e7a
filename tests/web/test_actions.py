from orchweb.stacks import operations
from orchweb.stacks.clouds import local_cloud
from tests.cloud import kinds
from tests.resources.infrastructure import volume
from tests.resources.support import ROLLBACK, failing_after
from tests.support import blueprint, hot, resource
from tests.web.editing.support import field_in
from tests.web.support import text_of, url_of

KEPT = resource("RandomString") | {"deletion_policy": "Retain"}
WAIT = resource("SoftwareDeployment", "made", server="far")


def test_delete_names_each_resource_and_those_that_it_leaves(client, stacks):
    child = hot({"inner": resource("Value", value=1)})
    stack = stacks.create(hot({"child": resource("child.yaml"), "kept": KEPT}), {"child.yaml": child})
    text = text_of(client.get(url_of(stack, "delete/")))
    assert "1 OS::Heat::RandomString kept left in place 1 OS::Heat::Value child.inner" in text


def test_retry_names_what_it_replaces(client, stacks):
    stack = stacks.create(hot({"good": resource("None"), "bad": resource("TestResource", fail=True)}))
    text = text_of(client.get(url_of(stack, "retry/")))
    assert "1 OS::Heat::TestResource bad replaced, as it failed" in text
    assert "good" not in text


def test_what_a_failed_retry_left_over_is_told_from_its_successor(client, stacks):
    stack = stacks.do("retry", stacks.create(hot({"bad": resource("TestResource", fail=True)})))
    retry, delete = (text_of(client.get(url_of(stack, page))) for page in ("retry/", "delete/"))
    assert "2 OS::Heat::TestResource bad replaced, as it failed bad left over from an earlier update" in retry
    assert "2 OS::Heat::TestResource bad bad left over from an earlier update Delete" in delete


def test_cancel_names_what_a_rollback_destroys(client, stacks, no_grace):
    old = {"old": resource("None")}
    stack = stacks.create(hot(old))
    operations.update(stacks.member, stack, blueprint(hot(old | {"made": resource("None"), "wait": WAIT})))
    stacks.until(stack, "wait", status="IN_PROGRESS")
    assert "1 OS::Heat::None made 1 OS::Heat::SoftwareDeployment wait" in text_of(
        client.get(url_of(stack, "cancel/"))
    )
    client.post(url_of(stack, "cancel/"), {"rollback": "yes"})
    assert (stacks.wait(stack).state, list(stacks.states(stack))) == ("ROLLBACK_COMPLETE", ["old"])
    assert "There is nothing to cancel" in client.get(url_of(stack, "cancel/"), follow=True).text


def test_a_confirmation_lapses_when_another_operation_begins(client, stacks):
    stack = stacks.create(hot())
    after = field_in(client.get(url_of(stack, "delete/")), "after")
    client.post(url_of(stack, "check/"))
    assert stacks.wait(stack).state == "CHECK_COMPLETE"
    assert "nothing was done" in client.post(url_of(stack, "delete/"), {"after": after}, follow=True).text
    assert stacks.wait(stack).state == "CHECK_COMPLETE"


def test_retry_says_that_it_leaves_a_draft_out(client, stacks):
    stack = stacks.create(hot({"bad": resource("TestResource", fail=True)}))
    assert "your draft" not in client.get(url_of(stack, "retry/")).text
    client.post(url_of(stack, "edit/save/"), {"file": "main.yaml", "text": hot()})
    assert "leaves out the edits in your draft" in client.get(url_of(stack, "retry/")).text


def test_a_failed_delete_can_be_edited_retried_and_given_up(client, stacks):
    stack = stacks.create(hot({"disk": volume()}))
    disk = stacks.ids(stack)["disk"]
    local_cloud(stack.project_id).create(kinds.VOLUME_SNAPSHOT, {"volume_id": disk}, "")
    buttons = text_of(client.get(url_of(stacks.do("delete", stack))))
    assert "Edit Retry…" in buttons
    assert "disk its data is lost" in text_of(client.get(url_of(stack, "retry/")))
    assert 'href="?give_up=disk"' in client.get(url_of(stack, "retry/")).text
    page = client.get(url_of(stack, "retry/"), {"give_up": "disk"})
    assert f"disk left in place {disk}" in text_of(page)
    client.post(
        url_of(stack, "retry/"), {name: field_in(page, name) for name in ("after", "confirmed", "give_up")}
    )
    assert stacks.wait(stack).state == "DELETE_COMPLETE"
    assert disk in client.get(url_of(stack)).text


def test_cancel_names_a_volume_that_an_earlier_update_made(client, stacks, no_grace):
    stack = stacks.update(stacks.create(hot()), hot(failing_after({"made": volume()})))
    operations.update(stacks.member, stack, blueprint(hot({"made": volume(), "wait": WAIT})))
    stacks.until(stack, "wait", status="IN_PROGRESS")
    assert "1 OS::Cinder::Volume made its data is lost" in text_of(client.get(url_of(stack, "cancel/")))


def test_a_resource_is_protected_from_its_panel_and_then_stops_a_delete(client, stacks, panel):
    stack = stacks.create(hot({"<b>disk": volume()}))
    assert "Protect it…" in panel(stack, "<b>disk")
    page = client.post(url_of(stack, "protection/"), {"address": "<b>disk"}, follow=True)
    assert ("&lt;b&gt;disk" in page.text, "<b>disk" in page.text) == (True, False)
    assert "ProtectionProtected" in panel(stack, "<b>disk")
    assert "is protected" in client.post(url_of(stack, "delete/"), follow=True).text
    assert (
        "Nothing is protected"
        in client.post(url_of(stack, "protection/"), {"lift": "<b>disk"}, follow=True).text
    )


def test_retry_is_still_offered_after_a_check(client, stacks):
    stack = stacks.update(stacks.create(hot()), hot(failing_after({})), options=ROLLBACK)
    assert "Retry…" in text_of(client.get(url_of(stacks.do("check", stack))))
