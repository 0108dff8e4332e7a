from tests.support import hot, resource
from tests.web.support import text_of, url_of


def test_outputs_come_before_warnings_and_like_warnings_are_one(stacks, panel):
    misses = {
        f"v{number}": resource("Value", value={"get_param": ["map", f"k{number}"]}) for number in range(7)
    }
    parameters = {"map": {"type": "json", "default": {"a": 1}}}
    stack = stacks.create(hot(misses, {"greeting": "hello"}, parameters=parameters))
    text, asked_for = panel(stack), panel(stack, causes="all")
    assert text.index("hello") < text.index("7 warnings")
    assert "And 2 more" in text
    assert asked_for.index("7 warnings") < asked_for.index("hello")
    assert "more. " not in asked_for


def test_the_needs_list_has_all_that_the_footer_counts(stacks, client):
    main = {"a": resource("None"), "b": resource("None", "a"), "box": resource("box.yaml", "b")}
    inner = {"near": resource("None"), "it": resource("None", "near")}
    stack = stacks.create(hot(main | {"last": resource("None", "box")}), {"box.yaml": hot(inner)})
    page = client.get(url_of(stack), {"node": "box.it"})
    listed = text_of(page, "panel")
    assert "needs 3 needed by 1" in text_of(page)
    assert "Needs 3 near by depends_on" in listed
    assert "b through the box box" in listed
    assert "a through b" in listed
    assert "Needed by 1 last through the box box" in listed
