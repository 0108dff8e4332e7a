"""Whatever the text and the place, the services answer. `TEST_SEEDS` chooses other cuts."""

import os
import random
from contextlib import suppress

import pytest
import yaml

from orchweb.authoring.assist import navigation
from orchweb.authoring.assist.completion import complete
from orchweb.authoring.assist.hover import Hovering
from orchweb.authoring.assist.rename import RenameError, rename
from orchweb.authoring.assist.syntax import Syntax
from orchweb.authoring.assist.text import Lines
from tests.authoring.assist.support import HEAD, SHOP, Desk
from tests.support import CASES

SEEDS = os.environ.get("TEST_SEEDS", "1").split(",")
SLIPS = [
    *"{}[]:,-\"'#&*!|>?%\t\r\0\x85\u2028\ud83d🙂",
    ": ",
    "- ",
    "\n",
    "\n  ",
    "<<: ",
    "&a ",
    "*a",
    "---\n",
]


def ask_everywhere(desk, file, text, offsets):
    """Return how many completions and hovers were not empty."""
    texts, answered = {desk.watched.project.path(file): text}, [0, 0]
    desk.watched.refresh(texts)
    validations = desk.check().validations
    for offset in offsets:
        found = complete(desk.watched.library(texts), file, offset)
        assert 0 <= found.extent.start <= offset <= found.extent.end <= len(text)
        hover = Hovering(library := desk.watched.library(texts), file, offset).answer(validations)
        assert hover is None or hover.extent.start <= offset <= hover.extent.end
        assert "correct-horse" not in str(hover) + str(found)
        navigation.definitions(library, file, offset)
        answered = [answered[0] + bool(found.items), answered[1] + bool(hover)]
    navigation.outline(library, file)
    navigation.references(library, file, offset)
    with suppress(RenameError):
        rename(library, file, offset, "fresh")
    return answered


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("file", SHOP)
@pytest.mark.slow
def test_every_position_of_a_truncated_file_is_answered(tmp_path, file, seed):
    chance, whole = random.Random(seed), SHOP[file]
    text = whole[: chance.randrange(len(whole) // 2, len(whole))]
    assert all(ask_everywhere(Desk(tmp_path, SHOP), file, text, range(len(text) + 1)))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("file", SHOP)
def test_a_file_with_slips_is_answered(tmp_path, file, seed):
    chance, desk = random.Random(seed), Desk(tmp_path, SHOP)
    for _ in range(12):
        text = SHOP[file]
        for _ in range(3):
            at = chance.randrange(len(text))
            text = text[:at] + chance.choice(SLIPS) + text[at + chance.choice((0, 0, 1, 20)) :]
        ask_everywhere(desk, file, text, [*chance.sample(range(len(text)), 6), min(at, len(text))])


@pytest.mark.parametrize(
    "text",
    [
        "a: " + "[" * 5_000,
        "- " * 5_000 + "{",
        "".join(f"{' ' * depth}a:\n" for depth in range(300)) + "]",
        "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60)),
        "resources: &loop {a: *loop}",
    ],
    ids=["brackets", "dashes", "indents", "aliases", "loop"],
)
def test_a_file_past_the_limits_is_answered(tmp_path, text):
    assert ask_everywhere(Desk(tmp_path, SHOP), "main.yaml", HEAD + text, [1]) == [1, 1]


def test_whole_files_are_read_as_yaml_reads_them():
    def written(element):
        if element.pairs is not None:
            return {name: written(value) for name, (_, value) in element.entries.items()}
        return element.text if element.items is None else list(map(written, element.items))

    texts = [path.read_text() for path in sorted(CASES.glob("core/*/main.yaml"))]
    whole = [syntax for syntax in map(Syntax, texts) if syntax.is_whole and "<<" not in syntax.text]
    assert len(whole) > 10
    assert [written(syntax.root) for syntax in whole] == [
        yaml.load(it.text, yaml.CBaseLoader) for it in whole
    ]


@pytest.mark.parametrize(("encoding", "units"), [("utf-8", 9), ("utf-16", 4), ("utf-32", 3)])
def test_editors_count_in_their_own_units_and_lines(encoding, units):
    lines = Lines("a\r\n🙂\u2028é!\rb")
    assert lines.position(6, encoding) == (1, units)
    assert lines.offset(1, units, encoding) == 6
    assert lines.offset(1, 99, encoding) == 7
    assert lines.yaml_offset(2, 1) == 6
