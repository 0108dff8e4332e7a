import pytest

from tests.support import hot, resource

HIDDEN = {"word": {"type": "string", "hidden": True, "default": "open sesame"}}


def test_a_trace_is_masked_until_a_member_asks_and_always_for_a_reader(api, reader):
    stack = api.create(hot(outputs={"out": {"get_param": "word"}}, parameters=HIDDEN))

    def default(caller, query):
        step = caller.get(f"{stack}/provenance?path=outputs.out{query}")["provenance"]
        while step["sources"]:
            step = step["sources"][0]
        return step["kind"], step["value"]

    assert default(api, "") == default(reader, "&reveal=true") == ("default", "******")
    assert default(api, "&reveal=true") == ("default", "open sesame")
    missing = api.call("GET", f"{stack}/provenance?path=outputs.oot", expect=404)
    assert "The outputs are: out." in missing["error"]["message"]


GIVEN = {"pw": "q~7", "user": "ann"}
DB = {"type": "db.yaml", "properties": GIVEN}
HOLDERS = {
    "pw": DB,
    "resource_def": resource("ResourceGroup", resource_def=DB),
    "resource_def.properties.pw": resource("ResourceGroup", resource_def=DB),
    "resource_properties": resource("ResourceChain", resources=["db.yaml"], resource_properties=GIVEN),
    "parameters.pw": resource("Stack", template={"get_file": "db.yaml"}, parameters=GIVEN),
    "parameters": resource(
        "Stack", template={"get_file": "db.yaml"}, parameters=GIVEN | {"pw": {"if": [True, "q~7", ""]}}
    ),
}


@pytest.mark.parametrize("path", HOLDERS)
def test_a_trace_masks_a_short_literal_that_a_hidden_parameter_gets(api, reader, path):
    files = {"db.yaml": hot(parameters={"pw": HIDDEN["word"], "user": {"type": "string"}})}
    url = f"{api.create(hot({'it': HOLDERS[path]}), files=files)}/provenance?path=it.properties.{path}"
    assert "q~7" in str(api.get(f"{url}&reveal=true"))
    assert "q~7" not in (shown := str(reader.get(url)))
    assert ("'ann'" in shown) != path.endswith("pw")


def test_a_trace_masks_a_short_parameter_that_is_passed_to_a_hidden_one(api, reader):
    main = hot(
        {"it": resource("db.yaml", word={"get_param": "pin"})},
        parameters={"pin": {"type": "string", "default": "q~7"}},
    )
    url = f"{api.create(main, files={'db.yaml': hot(parameters=HIDDEN)})}/provenance?path=parameters.pin"
    assert "q~7" in str(api.get(f"{url}&reveal=true"))
    assert "q~7" not in str(reader.get(url))
