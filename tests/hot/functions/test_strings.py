import pytest

from orchweb.hot.versions import KILO
from tests.hot.functions.support import problem_of, value_of


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("list_join: [', ', [a, b]]", "a, b"),
        ("list_join: ['-', [a], null, '', [b]]", "a-b"),
        ("list_join: ['-', [a, null, b]]", "a--b"),
        ("list_join: [' ', [{b: 1, a: é}, [1, true]]]", '{"a": "\\u00e9", "b": 1} [1, true]'),
        ("str_split: [',', 'a, b,']", ["a", " b", ""]),
        ("str_split: [',', '']", [""]),
        ("str_split: [',', null, 3]", None),
        ("str_split: [null, ' a  b ']", ["a", "b"]),
        ("str_split: [',', 'a,b,c', '1']", "b"),
        ("str_split: [',', 'a,b,c', -1]", "c"),
        ("digest: [md5, abc]", "900150983cd24fb0d6963f7d28e17f72"),
        ("digest: [SHA1, abc]", "a9993e364706816aba3e25717850c26c9cd0d89d"),
        ("digest: [md5, é]", "3406877694691ddd1dfb0aca54681407"),
    ],
)
def test_text_is_joined_split_and_hashed(source, expected):
    assert value_of(source) == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("list_join: [',']", "malformed-call: list_join takes [delimiter, list]."),
        ("list_join: {get_param: ports}", "malformed-call"),
        ("list_join: [1, [a]]", "bad-argument: list_join needs text as its delimiter, not 1."),
        ("list_join: [',', ab]", 'bad-argument: list_join needs a list to join, not "ab".'),
        ("list_join: [',', [80]]", "bad-argument: list_join cannot join 80, which is not text."),
        ("str_split: a,b", "malformed-call"),
        ("str_split: [',']", "bad-argument: str_split takes [delimiter, text]"),
        ("str_split: ['', ab]", "bad-argument: str_split needs one or more characters"),
        ("str_split: [',', 1]", "bad-argument: str_split needs text to split, not 1."),
        ("str_split: [',', 'a,b', x]", "bad-argument: str_split needs a whole number"),
        ("str_split: [',', 'a,b', 2]", "bad-argument: str_split has no piece at index 2"),
        ("digest: [md5, 1]", "bad-argument: digest takes [algorithm, text]"),
        ("digest: [crc, a]", 'bad-argument: digest cannot use the algorithm "crc".'),
        ("digest: [shake_128, a]", "bad-argument: digest cannot use the algorithm"),
        ("digest: [md5, €]", "bad-argument: digest can hash only Latin-1"),
    ],
)
def test_a_mistake_is_named(source, expected):
    assert problem_of(source).startswith(expected)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("list_join: [',', [a], [b]]", "It takes several lists from heat_template_version 2015-10-15."),
        ("list_join: [',', [[a]]]", "It joins lists and maps as JSON from heat_template_version 2015-10-15."),
        ("list_join: [',', '']", 'needs a list to join, not "".'),
    ],
)
def test_an_early_list_join_takes_one_list_of_texts(source, expected):
    assert problem_of(source, KILO).endswith(expected)


def test_a_long_delimiter_cannot_multiply_past_the_limit():
    source = {"list_join": ["x" * 1000, [""] * 1000]}
    assert "size of this result" in problem_of(source, value_bytes=100_000)
