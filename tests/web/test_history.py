import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from orchweb.accounts.audit import AuditAction
from orchweb.accounts.models import AuditEntry, Role
from tests.api.support import Api
from tests.support import hot, resource
from tests.web.support import client_of, text_of, url_of

DECLARED = {"key": {"type": "string", "hidden": True}, "pin": {"type": "string", "hidden": True}}
WORD = {"word": {"type": "string", "default": "a"}}


def test_each_operation_is_listed_with_who_ran_it_its_outcome_and_its_difference(client, member, stacks):
    stack = stacks.create(hot(parameters=WORD), parameters={"word": "one"})
    stacks.update(
        stack, hot({"bad": resource("TestResource", fail=True)}, parameters=WORD), parameters={"word": "two"}
    )
    update = stack.operation
    stacks.do("check", stack)
    text = text_of(client.get(url_of(stack, "history/"), {"operation": update.pk}))
    assert text.index("CHECK_") < text.index("UPDATE_FAILED") < text.index("CREATE_COMPLETE")
    assert f"{member.user.username} · 1 file, 1 parameter" in text
    assert "- word: one + word: two" in text
    assert "- resources: {} + resources: + bad:" in text
    assert "same files and parameters as the operation before" in client.get(url_of(stack, "history/")).text


@pytest.mark.parametrize("way", ["dashboard", "api", "admin"])
def test_history_says_who_cancelled(client, member, join, stacks, no_grace, way):
    stack = stacks.start(hot({"slow": resource("SoftwareDeployment", server="far")}))
    other, path = join(member.project, is_staff=True, is_superuser=True), f"/stacks/{stack.name}/{stack.pk}"
    ticked = {"action": "cancel", "_selected_action": stack.pk}
    {
        "dashboard": lambda: client_of(other).post(url_of(stack, "cancel/"), {"rollback": "yes"}),
        "api": lambda: Api(other).call("POST", f"{path}/actions", {"cancel_without_rollback": None}),
        "admin": lambda: client_of(other).post("/admin/stacks/stack/", ticked),
    }[way]()
    create, name = stacks.wait(stack).operations.first(), other.user.username
    assert f"Cancelled by {name}" in text_of(client.get(url_of(stack, "history/")))
    assert Api(member).get(f"{path}/operations/{create.pk}")["operation"]["cancelled_by"] == name
    assert (
        name
        in text_of(client_of(other).get(f"/admin/stacks/operation/{create.pk}/change/")).partition(
            "Cancelled by"
        )[2]
    )


def test_old_and_new_secrets_are_masked_and_only_a_member_reveals_them(client, member, join, stacks):
    main = hot(parameters=DECLARED)
    stack = stacks.create(main, env="parameters:\n  key: q1x\n", parameters={"pin": "z7z"})
    stacks.update(stack, main, env="# moved\nparameters:\n  key: q2x\n", parameters={"pin": "z8z"})
    url, reader = url_of(stack, "history/"), client_of(join(member.project, Role.READER))
    masked = "- pin: ****** + pin: ****** env.yaml + # moved parameters: - key: ****** + key: ******"
    assert masked in text_of(client.get(url))
    assert masked in text_of(reader.get(url, {"reveal": 1}))
    assert "- key: q1x + key: q2x" in text_of(client.get(url, {"reveal": 1}))


def test_more_operations_take_no_more_queries(client, stacks):
    stack = stacks.create(hot())

    def queries():
        stacks.do("check", stack)
        client.get(url_of(stack))
        with CaptureQueriesContext(connection) as captured:
            client.get(url_of(stack, "history/"))
        return len(captured)

    assert queries() == queries() == queries()


def test_an_operation_of_another_stack_is_not_found(client, stacks, join):
    stack, other = stacks.create(hot()), stacks.create(hot())
    for asked in (other.operation_id, "x", "9" * 30):
        assert client.get(url_of(stack, "history/"), {"operation": asked}).status_code == 404
    assert client_of(join()).get(url_of(stack, "history/")).status_code == 404


def test_a_reveal_is_audited_once_however_long_its_page_follows_the_stack(client, member, stacks):
    stack = stacks.create(hot())
    url = url_of(stack, "history/?reveal=1")
    etag = client.get(url)["ETag"]
    stacks.do("check", stack)
    assert client.get(url, headers={"If-None-Match": etag}).status_code == 200
    assert AuditEntry.objects.filter(project_id=member.project_id, deed=AuditAction.REVEALED).count() == 1
