import json

import yaml
from hypothesis import example, given
from hypothesis import strategies as st

from orchweb.hot.limits import Limits
from orchweb.hot.loading.loader import load

AWKWARD = st.lists(st.sampled_from([*"a1 :#-\n\t'\"\\|.<=\x85é😀", "no", "~", "e+1"]), max_size=5).map(
    "".join
)
TEXT = AWKWARD | st.text(max_size=5)
SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXT
DATA = st.recursive(SCALARS, lambda parts: st.lists(parts) | st.dictionaries(TEXT, parts), max_leaves=12)


def paths(data, path=()):
    yield path
    if isinstance(data, dict | list):
        for step, part in data.items() if isinstance(data, dict) else enumerate(data):
            yield from paths(part, (*path, step))


def flattened(data):
    return load("main.yaml", json.dumps(data), Limits())[0]


@given(DATA)
@example({"script": "a\n\n  b\n", "list": [{"a": [[1, 2], {}]}, "x\ny"], "2016-10-14": 1e16})
def test_the_text_says_the_same_and_every_place_is_where_a_parser_finds_it(data):
    document = flattened({"top": data})
    parsed, _ = load("main.yaml", document.source_map.text, Limits())
    assert repr(parsed.data) == repr(document.data)
    for path in paths(document.data):
        assert document.top.below(path).range == parsed.top.below(path).range or isinstance(path[-1], int)
        assert document.top.below(path).range.end_line == parsed.top.below(path).range.end_line


def test_it_reads_as_a_template_would():
    data = {"type": "OS::Heat::Value", "value": {"get_attr": ["a b", 0]}, "config": "#!/bin/sh\nexit 1\n"}
    assert flattened(data).lines == [
        *("type: OS::Heat::Value", "value:", "  get_attr:", "  - a b", "  - 0"),
        *("config: |", "  #!/bin/sh", "  exit 1"),
    ]


def test_a_very_long_key_is_still_yaml_and_what_follows_it_keeps_its_line():
    data = [{"k" * 2000: {"a": 1}, "\x85" * 300: "x\ny", "b": 2}]
    document = flattened(data)
    assert yaml.safe_load(document.source_map.text) == data
    assert document.lines[(document.top / 0 / "b").range.line - 1] == "  b: 2"
