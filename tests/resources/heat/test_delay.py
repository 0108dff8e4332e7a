from orchweb.stacks import operations
from tests.support import hot, resource


def test_a_delay_waits_in_the_actions_that_it_names_and_no_others(stacks):
    stack = stacks.create(hot({"delay": resource("Delay", min_wait=600, max_jitter=5, actions=["SUSPEND"])}))
    operations.suspend(stacks.member, stack)
    stacks.until(stack, "delay", waiting_for__startswith="its delay of 60")
    assert stacks.do("delete", stack).state == "DELETE_COMPLETE"


def test_a_short_delay_ends(stacks):
    delay = resource("Delay", min_wait=0.01, max_jitter=2, jitter_multiplier=0.01)
    assert stacks.create(hot({"delay": delay})).state == "CREATE_COMPLETE"
