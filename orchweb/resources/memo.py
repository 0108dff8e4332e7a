"""Lets the threads of one run share what any of them has asked a cloud."""

from collections.abc import Callable, Hashable
from concurrent.futures import Future
from typing import Any, TypeVar, cast

T = TypeVar("T")


class Memo:
    """Unlike with `functools.cache`, a question that is under way is waited for, and not asked again."""

    def __init__(self) -> None:
        self._answers: dict[Hashable, Future[Any]] = {}

    def answer(self, question: Hashable, ask: Callable[[], T]) -> T:
        """A failure goes to those who were waiting for it, and is then forgotten."""
        ours: Future[T] = Future()
        if (answer := self._answers.setdefault(question, ours)) is ours:
            try:
                ours.set_result(ask())
            except BaseException as error:
                self.forget(question)
                ours.set_exception(error)
        return cast(T, answer.result())

    def forget(self, *questions: Hashable) -> None:
        """For answers that the run itself has outdated."""
        for question in questions:
            self._answers.pop(question, None)
