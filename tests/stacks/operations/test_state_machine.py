"""Random operations, some of which interrupt each other, must always leave a stack that makes sense."""

from contextlib import suppress
from random import Random

import pytest

from orchweb.engine.plan.compare import ChangeAction
from orchweb.engine.plan.planner import preview
from orchweb.stacks import operations
from orchweb.stacks.clouds import local_cloud
from orchweb.stacks.models import Edge, Output, Resource, Signal
from tests.cloud import kinds
from tests.stacks.operations.generated import design
from tests.support import eventually


def assert_makes_sense(stacks, stack, designs):
    """At rest, a stack matches the templates that it last had, or says why not."""
    servers = {server["id"] for server in local_cloud(stack.project_id).objects(kinds.SERVER)}
    assert (
        servers
        == set(
            stack.all_resources.filter(kind="OS::Nova::Server")
            .exclude(physical_id="")
            .values_list("physical_id", flat=True)
        )
        or stack.status == "FAILED"
    )
    errors = [one for one in stacks.report(stack).diagnostics if one.is_error]
    assert "internal-error" not in [one.code for one in errors]
    if stack.status == "FAILED":
        assert errors or stack.operation.cancelled
    elif stack.operation.removes:
        assert not stack.all_resources.exists()
    else:
        blueprint = stack.revision.load()
        wanted = next(one for one in designs if one.blueprint.files == blueprint.files)
        assert sorted(stack.all_resources.values_list("address", flat=True)) == sorted(wanted.addresses)
        assert (len(servers), wanted.fails) == (wanted.servers, False)
        assert set(stack.all_resources.values_list("status", flat=True)) == {"COMPLETE"}
        assert set(stack.family.live().values_list("status", flat=True)) == {"COMPLETE"}
        assert {
            change.action
            for change in preview(operations.plan_update(stacks.member, stack, blueprint)).changes
        } == {ChangeAction.KEEP}


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
def test_random_operations_leave_a_stack_that_matches_its_template_or_says_why_not(stacks, seed):
    random, member, designs = Random(seed), stacks.member, []

    def arguments():
        designs.append(design(random, failures=0.12, waits=0.5))
        return designs[-1].blueprint, operations.Options(disable_rollback=random.random() < 0.6)

    stack = operations.create(member, "machine", *arguments())
    for _ in range(12):
        if random.random() < 0.6:
            assert_makes_sense(stacks, stacks.wait(stack), designs)
        elif random.random() < 0.7:
            eventually(stack.operations.filter(pk=stack.operation_id).exclude(started_at=None).exists)
        stack.refresh_from_db()
        step, rollback = random.choice(["update"] * 3 + ["cancel", "retry"]), random.random() < 0.5
        if step == "update":
            operations.update(member, stack, *arguments())
            continue
        with suppress(operations.UnsupportedError):  # There may be nothing to cancel or retry by now.
            operations.cancel(member, stack, rollback=rollback) if step == "cancel" else operations.retry(
                member, stack
            )

    assert stacks.do("delete", stack).state == "DELETE_COMPLETE"
    assert local_cloud(stack.project_id).objects(kinds.SERVER) == []
    assert not stack.family.live().exists()
    assert not any(model.objects.filter(root=stack).exists() for model in (Resource, Edge, Output, Signal))
