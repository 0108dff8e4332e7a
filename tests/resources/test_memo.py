import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from orchweb.resources.memo import Memo
from tests.support import PATIENCE


def test_a_question_that_is_under_way_is_not_asked_again():
    memo, asking, may_answer = Memo(), threading.Event(), threading.Event()

    def slowly():
        asking.set()
        may_answer.wait(PATIENCE)
        return "first"

    with ThreadPoolExecutor() as pool:
        first = pool.submit(memo.answer, "question", slowly)
        asking.wait(PATIENCE)
        second = pool.submit(memo.answer, "question", lambda: "second")
        assert memo.answer("another", lambda: "its own") == "its own"
        may_answer.set()
    assert (first.result(), second.result()) == ("first", "first")


def test_a_failure_is_raised_and_forgotten():
    memo = Memo()
    with pytest.raises(ZeroDivisionError):
        memo.answer("question", lambda: 1 / 0)
    assert memo.answer("question", lambda: "now") == "now"
