from tests.support import hot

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
