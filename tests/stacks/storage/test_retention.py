from datetime import timedelta

from django.utils import timezone

from orchweb.stacks.models import Revision, SourceFile, Stack
from orchweb.stacks.storage import retention
from tests.support import hot, resource


def ago(days):
    return timezone.now() - timedelta(days=days)


def nested(stacks, value):
    return stacks.create(
        hot({"inner": resource("inner.yaml")}), {"inner.yaml": hot({"one": resource("Value", value=value)})}
    )


def test_old_events_go_but_for_those_of_the_latest_operation(stacks, settings):
    stack = stacks.update(stacks.create(hot({"one": resource("None")})), hot({"two": resource("None")}))
    every, latest = set(stack.all_events.all()), set(stack.operation.events.all())
    for days, limit, left in ((89, 90, every), (91, 0, every), (91, 90, latest)):
        settings.KEEP_EVENTS_DAYS = limit
        stack.all_events.update(time=ago(days))
        retention.purge()
        assert set(stack.all_events.all()) == left
    assert latest < every


def test_a_stack_deleted_long_ago_goes_with_the_files_that_it_alone_used(stacks, member):
    old, recent, live = (
        nested(stacks, f"{name} of {member.project_id}") for name in ("old", "recent", "live")
    )
    files = dict(old.revision.files)
    for stack, days in ((old, 31), (recent, 29)):
        stacks.do("delete", stack).family.update(deleted_at=ago(days))
    SourceFile.objects.update(used_at=ago(31))
    retention.purge()
    assert set(Stack.objects.filter(project=member.project).roots()) == {recent, live}
    assert not Revision.objects.filter(pk=old.revision_id).exists()
    assert [one.pk for one in SourceFile.objects.filter(pk__in=files.values())] == [files["main.yaml"]]
    assert stacks.do("update", live, live.revision.load()).state == "UPDATE_COMPLETE"


def test_a_nested_stack_deleted_long_ago_goes_and_its_root_stays(stacks):
    stack = stacks.update(nested(stacks, 1), hot({"other": resource("None")}))
    assert stack.family.exclude(deleted_at=None).update(deleted_at=ago(31)) == 1
    retention.purge()
    assert list(stack.family.all()) == [stack]
    assert stacks.do("delete", stack).state == "DELETE_COMPLETE"


def test_a_deleted_stack_stays_while_a_late_create_is_watched_for(stacks):
    stack = stacks.do("delete", stacks.create(hot()))
    stack.family.update(deleted_at=ago(31))
    stack.intents.create(resource_id=stack.pk, kind="volume", token="late", sweep_at=ago(-1))
    retention.purge()
    assert stack.family.exists()
