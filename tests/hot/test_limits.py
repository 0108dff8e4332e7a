"""Unchecked, each of these inputs would run for hours or fill the memory, so ending at all is the test."""

import pytest

from orchweb.hot.limits import Limits, variable
from tests.hot.support import check, codes, group, holding, output

NOTHING = "{type: OS::Heat::None}"
ALIASES = ", ".join(f"&a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 40))
KEYS = ", ".join(f"k{n}: 1" for n in range(500))
GROWING = "{type: main.yaml, properties: {p: {list_join: ['', [{get_param: p}, x]]}}}"


def resources(definition, count):
    return "resources:\n" + "".join(f"  r{n}: {definition.replace('#', str(n))}\n" for n in range(count))


def patterns(pattern, count=1):
    declaration = f"{{type: string, default: {'a' * 90}b, constraints: [allowed_pattern: '{pattern}']}}"
    return resources(declaration, count).replace("resources", "parameters")


CASES = {
    "a large file": ("file_bytes", 100, output("é" * 40)),
    "a large bundle": ("bundle_bytes", 100, output("é" * 40)),
    "deep lists": ("yaml_depth", None, output("[" * 100_000)),
    "deep blocks": ("yaml_depth", None, "description:\n" + "- " * 100_000 + "x"),
    "deep JSON": ("yaml_depth", None, '{"heat_template_version":' * 100_000),
    "aliases of aliases": ("expanded_bytes", None, output(f"[&a0 [x], {ALIASES}]")),
    "many merges": ("expanded_bytes", 100_000, output(f"[&m {{{KEYS}}}, {{<<: [{'*m, ' * 1_000}]}}]")),
    "endless nesting": (
        "nesting_depth",
        None,
        "parameters: {p: {type: string, default: x}}\n" + resources(GROWING, 20),
    ),
    "a huge count": ("resources", None, resources(group(NOTHING, 10**12), 1)),
    "groups of groups": ("resources", None, resources(group(group(group(NOTHING, 300), 300), 300), 1)),
    "unlike groups": ("resources", 200, resources(group(group(holding("'%index%'"), 90), 90), 1)),
    "many resources": ("resources", 5, resources(NOTHING, 6)),
    "a huge value": (
        "value_bytes",
        None,
        output(f"{{repeat: {{template: x, for_each: {{{KEYS.replace(': 1', ': [a, b]')}}}}}}}"),
    ),
    "a catastrophic pattern": ("pattern_seconds", 0.05, patterns("(a|aa)+$")),
    "a long validation": ("validation_seconds", 1e-9, resources(NOTHING, 1)),
    "long outputs": ("validation_seconds", 1e-9, output(1)),
    "long conditions": ("validation_seconds", 1e-9, "conditions: {c: true}"),
}


@pytest.mark.parametrize(("name", "limit", "main"), CASES.values(), ids=CASES)
def test_a_limit_refuses_by_name(name, limit, main):
    [refusal] = check(main, limits=Limits(**{name: limit} if limit else {}))
    assert refusal.code == "limit-exceeded"
    assert variable(name) in refusal.hint


def test_a_template_that_holds_itself_is_a_cycle():
    assert codes(resources("{type: main.yaml}", 1)) == ["cycle"]


@pytest.mark.parametrize("pattern", ["a{1000000000}", "((a{1000}){1000}){1000}", "(b|(?=(a*){999}){999})"])
def test_a_pattern_that_is_too_large_to_compile_is_refused(pattern):
    [refusal] = check(patterns(pattern))
    assert "too many to match" in refusal.message


def test_a_pattern_may_allow_any_number_of_repeats():
    assert check(patterns("(a{1,100000}){1,100000}b")) == []


def test_an_endless_number_in_base_sixty_is_refused():
    assert codes(output("1" + ":1" * 50_000)) == ["syntax"]


def test_near_spellings_give_out_before_they_take_long():
    errors = check(resources("{type: OS::Heat::None, depends_on: r#x}", 600))
    assert (len(errors), errors[0].hint) == (600, "Did you mean r0?")


def test_a_tangle_of_cycles_is_one_error():
    names = ", ".join(f"r{n}" for n in range(1, 60))
    main = resources("{type: OS::Heat::None, depends_on: [r0]}", 60).replace("[r0]", f"[{names}]", 1)
    assert codes(main) == ["cycle"]
