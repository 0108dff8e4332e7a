import pytest

from tests.engine.apply.support import probe
from tests.support import hot, resource


def test_a_change_is_made_in_place_and_the_rest_stays_untouched(stack):
    def template(word):
        return hot({"word": probe(value=word), "other": probe()}, {"word": {"get_attr": ["word", "output"]}})

    stack.deploy(template("one"))
    before = stack.ids

    assert stack.deploy(template("two")) == "UPDATE_COMPLETE"
    assert stack.ids == before
    assert stack.outputs == {"word": "two"}
    assert stack.happened == ["word UPDATE_IN_PROGRESS", "word UPDATE_COMPLETE"]


def test_the_new_is_made_before_the_old_goes_and_clean_up_runs_in_reverse(stack):
    def template(salt):
        lock = probe(update_replace_value={"get_resource": "key"})
        return hot({"key": probe(update_replace_value=salt), "lock": lock})

    stack.deploy(template("one"))
    before = stack.ids
    stack.deploy(template("two"))

    assert [step for step in stack.happened if step.endswith("_COMPLETE")] == [
        "key CREATE_COMPLETE",
        "lock CREATE_COMPLETE",
        "lock DELETE_COMPLETE",
        "key DELETE_COMPLETE",
    ]
    assert not set(stack.ids.values()) & set(before.values())
    assert not list(stack.store.root.retired)


def test_growing_a_group_leaves_its_members_alone(stack):
    def template(count):
        return hot({"group": resource("ResourceGroup", count=count, resource_def=resource("RandomString"))})

    stack.deploy(template(2))
    before = stack.ids
    stack.deploy(template(3))
    assert before.items() < stack.ids.items()
    assert {step.split()[0] for step in stack.happened} == {"group", "group.2"}
    stack.deploy(template(1))
    assert list(stack.ids) == ["group", "group.0"]


def test_after_a_failure_an_update_starts_nothing_new_and_cleans_nothing_up(stack):
    stack.deploy(hot({"old": probe()}))
    stack.deploy(hot({"slow": probe(wait_secs=0.5), "bad": probe(fail=True), "next": probe("slow")}))
    assert stack.states == {
        "old": "CREATE_COMPLETE",
        "bad": "CREATE_FAILED",
        "slow": "CREATE_COMPLETE",
        "next": "INIT_COMPLETE",
    }


def test_a_mistake_in_a_property_does_not_get_a_sound_resource_replaced(stack):
    def template(text):
        length = {"str_split": [":", {"get_attr": ["source", "output"]}, 1]}
        resources = {"source": probe(value=text), "key": resource("RandomString", length=length)}
        return hot(resources, {"key": {"get_resource": "key"}})

    stack.deploy(template("length:12"))
    key = stack.outputs
    stack.deploy(template("no colon"))
    assert stack.states["key"] == "UPDATE_FAILED"
    stack.deploy(template("length:12"))
    assert stack.outputs == key
    assert stack.states["key"] == "UPDATE_COMPLETE"


def test_no_hook_follows_an_addition_or_a_replacement(stack):
    stack.deploy(hot({"a": probe()}))
    changed = hot({"a": probe(update_replace_value="new"), "b": probe()})
    hooks = {"resource_registry": {"resources": {"*": {"hooks": "post-update"}}}}
    assert stack.deploy(changed, env=hooks) == "UPDATE_COMPLETE"


@pytest.mark.parametrize(
    ("before", "after", "kept"),
    [
        ({}, {"character_classes": [{"class": "lettersdigits"}]}, True),
        ({"sequence": "digits"}, {"character_classes": [{"class": "digits"}]}, True),
        ({"sequence": "digits"}, {"sequence": "letters"}, False),
    ],
)
def test_a_random_string_outlives_a_new_spelling_of_its_characters(stack, before, after, kept):
    stack.deploy(hot({"password": resource("RandomString", **before)}))
    ids = stack.ids
    stack.deploy(hot({"password": resource("RandomString", **after)}))
    assert (stack.ids == ids) == kept
