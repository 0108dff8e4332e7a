"""Where a value came from."""

import json
from functools import partial

import pytest

from orchweb.engine.blueprint.model import Blueprint
from orchweb.engine.provenance import NoSuchValueError
from orchweb.engine.provenance.steps import MAX_LEVELS
from orchweb.stacks.provenance import trace_value
from tests.support import CASES, blueprint_in, hot, resource

TEXT, MAP = {"type": "string"}, {"type": "json"}


def param(*path):
    return {"get_param": list(path)}


def attr(*path):
    return {"get_attr": list(path)}


def value(of):
    return resource("Value", value=of)


def trace(stack, path, revealed=False):
    return trace_value(stack, path, revealed=revealed)


def walk(step):
    yield step
    for source in step.sources:
        yield from walk(source)


def ends(step):
    return [(one.kind, one.file, one.value) for one in walk(step) if not one.sources]


def line_of(stack, step):
    return stack.revision.text_of(step.file).splitlines()[step.line - 1].strip()


def test_an_output_is_followed_down_into_a_child_and_up_again_to_the_environment_that_won(stacks):
    files = {
        "main.yaml": hot(
            {"web": resource("web.yaml", port=param("port"))},
            {"url": attr("web", "url")},
            parameters={"port": {"type": "number", "default": 80}},
        ),
        "web.yaml": hot(
            outputs={"url": {"list_join": [":", ["host", param("port")]]}},
            parameters={"port": TEXT | {"default": "1"}},
        ),
        "base.yaml": "parameters:\n  port: 8000\n",
        "site.yaml": "# The site's own\nparameters:\n  port: 8443\n",
    }
    stack = stacks.create(Blueprint(files, "main.yaml", ["base.yaml", "site.yaml"]))
    steps = [one for one in walk(trace(stack, "outputs.url")) if one.kind != "literal"]
    assert [(one.kind, one.file, one.value) for one in steps] == [
        ("output", "main.yaml", "host:8443"),
        ("function", "main.yaml", "host:8443"),
        ("output", "web.yaml", "host:8443"),
        ("function", "web.yaml", "host:8443"),
        ("function", "web.yaml", "8443"),
        ("parameter", "web.yaml", "8443"),
        ("property", "main.yaml", 8443),
        ("function", "main.yaml", 8443),
        ("parameter", "main.yaml", 8443),
        ("setting", "site.yaml", 8443),
    ]
    assert steps[-1].line == 3
    assert [(one.file, one.value) for one in steps[-2].overridden] == [("base.yaml", 8000), ("main.yaml", 80)]
    assert [(one.kind, line_of(stack, one)) for one in steps[5].overridden] == [("default", "default: '1'")]


def test_a_request_beats_parameters_which_beat_parameter_defaults(stacks):
    env = {"parameters": {"a": "env"}, "parameter_defaults": {"a": "fallback", "b": "fallback"}}
    stack = stacks.create(hot(parameters={"a": TEXT, "b": TEXT}), env=env, parameters={"a": "asked"})
    a = trace(stack, "parameters.a")
    assert ends(a) == [("setting", None, "asked")]
    assert [one.value for one in a.overridden] == ["env", "fallback"]
    assert ends(trace(stack, "parameters.b")) == [("setting", "env.yaml", "fallback")]


def test_a_key_of_merged_environments_comes_from_the_one_that_has_it(stacks):
    merge = "parameter_merge_strategies: {m: merge}\n"
    files = {
        "main.yaml": hot(parameters={"m": MAP}),
        "a.yaml": merge + "parameters: {m: {x: 1, y: 1}}",
        "b.yaml": merge + "parameters: {m: {y: 2}}",
    }
    stack = stacks.create(Blueprint(files, "main.yaml", ["a.yaml", "b.yaml"]))
    assert [file for _, file, _ in ends(trace(stack, "parameters.m"))] == ["b.yaml", "a.yaml"]
    assert ends(trace(stack, "parameters.m.x")) == [("setting", "a.yaml", 1)]
    y = trace(stack, "parameters.m.y")
    assert (ends(y), [one.value for one in y.overridden]) == ([("setting", "b.yaml", 2)], [1])


def test_a_key_is_followed_through_merges_joins_and_conditions_to_its_own_line(stacks):
    lists = [[{"if": ["no", "left out"]}, "a"], {"if": ["no", ["x"], ["b", "c"]]}]
    stack = stacks.create(
        hot(
            {"v": value({"map_merge": [{"k": "old", "other": 1}, {"k": {"list_concat": lists}}]})},
            {"out": attr("v", "value")},
            conditions={"no": {"equals": [param("OS::stack_name"), "never"]}},
        )
    )
    step = trace(stack, "outputs.out.k[2]")
    literal, *deciding = (one for one in walk(step) if not one.sources)
    assert (literal.value, line_of(stack, literal)) == ("c", "- c")
    assert [one.value for one in deciding] == [stack.name, "never"]
    assert ends(trace(stack, "out.k.0")) == [("literal", "main.yaml", "a")]
    merge = next(one for one in walk(trace(stack, "out.k")) if one.label == "map_merge")
    assert [one.value for one in merge.overridden] == ["old"]


def test_a_key_is_followed_back_through_a_renaming(stacks):
    changes = {"keys": {"a": "x"}, "values": {"old": "new"}}
    stack = stacks.create(hot(outputs={"out": {"map_replace": [{"a": 1, "b": "old"}, changes]}}))
    assert ends(trace(stack, "out.x")) == [("literal", "main.yaml", 1)]
    assert [value for _, _, value in ends(trace(stack, "out.b"))] == ["new", "old"]


def test_a_null_is_found_where_it_first_appears(stacks):
    child = hot({"v": value({"port": 1})}, {"port": attr("v", "value", "prot")})
    stack = stacks.create(
        hot({"c": resource("child.yaml")}, {"out": attr("c", "port")}), {"child.yaml": child}
    )
    [first] = (one for one in walk(trace(stack, "outputs.out")) if one.first_null)
    assert (first.file, first.label) == ("child.yaml", "get_attr v.value.prot")
    assert "Did you mean port?" in first.note
    assert first.sources[0].value == {"port": 1}


def test_a_null_from_a_resource_that_never_started_says_so(stacks):
    resources = {
        "bad": resource("TestResource", fail=True),
        "late": resource("RandomString", ["bad"], length=9),
    }
    stack = stacks.create(hot(resources, {"out": attr("late", "value")}))
    [first] = (one for one in walk(trace(stack, "out")) if one.first_null)
    assert (first.kind, first.note) == ("attribute", "The resource late was never started.")
    assert ends(trace(stack, "late.properties.length")) == [("literal", "main.yaml", 9)]


def test_a_broken_output_is_followed_to_the_call_that_broke(stacks):
    split = {"str_split": [",", attr("t", "output"), 5]}
    child = hot({"t": resource("TestResource", value="a")}, {"out": split})
    stack = stacks.create(
        hot({"c": resource("child.yaml")}, {"out": attr("c", "out")}), {"child.yaml": child}
    )
    [first] = (one for one in walk(trace(stack, "out")) if one.first_null)
    assert (first.file, first.label) == ("child.yaml", "str_split")
    assert "5" in first.note


@pytest.mark.parametrize(
    ("expression", "keys"),
    [
        (attr("g", "name"), ".1"),
        (attr("g", "attributes", "name"), ".1"),
        (attr("g", "resource.1.name"), ""),
        (attr("g", "resource.1", "name"), ""),
    ],
)
def test_one_members_value_leads_to_that_member_and_up_to_the_groups_definition(stacks, expression, keys):
    member = {"type": "member.yaml", "properties": {"name": "node-%index%"}}
    stack = stacks.create(
        hot({"g": resource("ResourceGroup", count=3, resource_def=member)}, {"out": expression}),
        {"member.yaml": hot(outputs={"name": param("name")}, parameters={"name": TEXT})},
    )
    step = trace(stack, f"outputs.out{keys}")
    assert step.value == "node-1"
    assert {one.resource for one in walk(step)} == {"", "g", "g.1"}
    assert ends(step) == [("literal", "main.yaml", "node-%index%")]


def test_a_property_that_is_not_set_comes_from_its_type(stacks):
    stack = stacks.create(hot({"r": resource("RandomString")}))
    assert ends(trace(stack, "r.properties.length")) == [("default", None, 32)]


def test_secrets_are_masked_however_short_and_wherever_they_were_written(stacks):
    hidden = {"pin": MAP | {"hidden": True, "default": {"code": "q7"}}}
    stack = stacks.create(
        hot({"c": resource("child.yaml", pin={"code": "z9"})}, {"out": attr("c", "out")}),
        {"child.yaml": hot(outputs={"out": param("pin", "code")}, parameters=hidden)},
    )
    for path in ("out", "c.parameters.pin", "c.properties.pin", "c.parameters.pin.guess"):
        shown = json.dumps(trace(stack, path).to_json())
        assert ("******" in shown, "z9" in shown, "q7" in shown) == (True, False, False)
    assert ends(trace(stack, "out", revealed=True)) == [("literal", "main.yaml", "z9")]


def test_a_long_chain_is_cut_where_another_trace_can_take_it_up(stacks):
    links = {f"r{n}": value(attr(f"r{n - 1}", "value") if n else "start") for n in range(MAX_LEVELS // 2)}
    stack = stacks.create(hot(links, {"out": attr(list(links)[-1], "value")}))
    *_, last = walk(trace(stack, "out"))
    assert last.cut
    assert ends(trace(stack, last.path)) == [("literal", "main.yaml", "start")]


def test_names_and_keys_may_hold_dots(stacks):
    stack = stacks.create(hot({"a.b": value({"c.d": [7]}), "a": value(1)}))
    assert ends(trace(stack, "a.b.attributes.value.c.d.0")) == [("literal", "main.yaml", 7)]


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("", "Name one of the resources"),
        ("outputs.ulr", "The outputs are: url."),
        ("thing.properties.valeu", "thing has no property valeu. Did you mean value?"),
        ("thing.value", "The sections are: properties, attributes."),
        ("thign.properties.value", "Did you mean thing?"),
        ("outputs.url.prot", "outputs.url has no key prot. Did you mean port?"),
    ],
)
def test_a_wrong_path_says_which_part_is_wrong(stacks, path, words):
    stack = stacks.create(hot({"thing": value(1)}, {"url": {"port": 1}}))
    with pytest.raises(NoSuchValueError) as refusal:
        trace(stack, path)
    assert words in str(refusal.value)


def test_every_value_of_a_failed_stack_can_be_traced(stacks):
    stack = stacks.create(blueprint_in(CASES / "core" / "failed-script-three-levels-down"))
    paths = [
        f"{one.address}.{section}.{name}"
        for one in stack.all_resources.filter(address__startswith="cluster.nodes.1")
        for section in ("properties", "attributes")
        for name in getattr(one, section)
    ]
    assert len(paths) > 20
    assert [trace(stack, path).path for path in paths] == paths


@pytest.mark.parametrize("host", ["db", {"get_param": "OS::stack_name"}])
def test_a_trace_says_where_each_key_of_a_str_replace_matched(stacks, host):
    params = {"HOST": host, "HOST_NAME": "main", "PORT": 1}
    call = {"str_replace": {"template": "HOST\nHOST_NAME\nto HOST", "params": params}}
    step = trace(stacks.create(hot(outputs={"text": call})), "outputs.text")
    assert " ".join(source.note for source in step.sources[0].sources if source.note) == (
        "The key HOST matches on lines 1, 3 of the template. "
        "The key HOST_NAME matches on line 2 of the template. "
        "The key PORT matches nothing in the template."
    )


@pytest.mark.parametrize("path", ["inner.late.properties.value", "outputs.word"])
def test_a_resource_that_an_update_never_reached_is_traced_through_the_files_that_built_it(stacks, path):
    def deploy(do, word, **gate):
        word_parameter = {"word": {"type": "string"}}
        resources = {
            "gate": resource("TestResource", **gate),
            "late": resource("Value", "gate", value={"get_param": "word"}),
        }
        inner = hot(resources, {"word": {"get_attr": ["late", "value"]}}, parameters=word_parameter)
        holder = {"inner": resource("inner.yaml", word={"get_param": "word"})}
        main = hot(holder, {"word": {"get_attr": ["inner", "word"]}}, parameters=word_parameter)
        return do(main, {"inner.yaml": inner}, {"parameters": {"word": word}})

    stack = deploy(stacks.create, "third")
    built_by = stack.operation_id
    for word in ("fourth", "fifth"):
        deploy(partial(stacks.update, stack), word, fail=True)

    steps = list(walk(trace(stack, path)))
    assert {step.value for step in steps} == {"third"}
    assert (steps[-1].file, steps[-1].operation) == ("env.yaml", built_by)

    stack.all_events.all().delete()
    *_, last = walk(trace(stack, path))
    assert (last.value, last.kind) == ("third", "property")


def test_a_trace_through_earlier_files_masks_the_secret_that_they_held(stacks):
    def deploy(do, word, **gate):
        value = {"list_join": ["-", ["x", {"get_param": "word"}]]}
        resources = {"gate": resource("TestResource", **gate), "late": resource("Value", "gate", value=value)}
        return do(hot(resources, parameters={"word": {"type": "string", "hidden": True, "default": word}}))

    stack = deploy(stacks.create, "plover-anvil")
    deploy(partial(stacks.update, stack), "heron-ladle", fail=True)
    steps = list(walk(trace(stack, "late.properties.value")))
    assert steps[-1].operation
    assert "plover" not in json.dumps(steps[0].to_json())
