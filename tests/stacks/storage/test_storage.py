"""What SQLite stores, PostgreSQL must store too."""

import pytest
from django.utils import timezone

from orchweb.stacks.models import Stack
from tests.support import hot, resource

TEXTS = {"nul": "a\0b", "escape": r"a\u0000b\\", "long": "x" * 300, "astral": "\U0001f600"}


@pytest.mark.parametrize("text", TEXTS.values(), ids=TEXTS)
def test_any_text_comes_back_from_any_kind_of_column(stacks, text):
    stack = stacks.create(hot({"one": resource("None")}, {"out": text}, description=text))
    assert (stack.state, stack.description, stacks.outputs(stack)) == ("CREATE_COMPLETE", text, {"out": text})
    Stack.objects.filter(pk=stack.pk).update(name=text, tags=[{text: text}], deleted_at=timezone.now())
    assert Stack.objects.get(pk=stack.pk, name=text).tags == [{text: text}]


def test_half_a_surrogate_pair_is_no_error_in_json(stacks):
    stack = stacks.create(hot())
    assert Stack.objects.filter(pk=stack.pk).update(tags=["a\ud800"]) == 1
    assert Stack.objects.get(pk=stack.pk).tags[0].startswith("a")
