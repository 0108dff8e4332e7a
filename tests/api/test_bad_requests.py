"""A malformed or oversized request gets a 4xx in Heat's shape, and changes nothing."""

import json
from uuid import UUID

import pytest

from orchweb.accounts.models import Role
from orchweb.api.serializers import software, stacks
from orchweb.api.views.base import BaseViewSet
from tests.api.support import ECHO, Api, links, row_of
from tests.support import new_member

HUGE = 10**30
ODD_VALUES = [
    True,
    -1,
    1.5,
    HUGE,
    "",
    "x" * 2000,
    "\0",
    [],
    [None],
    [[]],
    ["\0"],
    {},
    {"\0": 1},
    {"a": {"b": "\0"}},
]
NOT_JSON = {
    "cut short": b'{"template": ',
    "not UTF-8": b'{"template": "\xff"}',
    "a lone surrogate": rb'{"parameters": {"word": "\ud800"}}',
    "NaN": b'{"parameters": {"word": NaN}}',
    "infinity": b'{"parameters": {"word": 1e999}}',
    "too many digits": b'{"parameters": {"word": ' + b"9" * 5000 + b"}}",
    "deep": b'{"parameters": {"word": ' + b"[" * 200 + b"]" * 200 + b"}}",
    "very deep": b"[" * 100_000,
    "a list": b"[]",
    "a number": b"3",
    "null": b"null",
}


@pytest.fixture(scope="module")
def api(backend):
    """One project serves for all, since nothing here may change its stacks."""
    return Api(new_member(role=Role.MEMBER))


@pytest.fixture(scope="module")
def shared_stack(api):
    return api.create(ECHO)


@pytest.fixture
def stack(api, shared_stack):
    """A stack that the test must leave as it is."""

    def state():
        return api.get("/stacks/detail", show_deleted=True), row_of(shared_stack).run.version

    before = state()
    yield shared_stack
    assert state() == before


@pytest.mark.slow
@pytest.mark.parametrize("body", NOT_JSON.values(), ids=NOT_JSON)
def test_a_body_must_be_a_plain_json_object(api, stack, body):
    for method, path in [
        *(("POST", path) for path in ("/stacks", "/stacks/preview", "/validate", "/software_configs")),
        *(("POST", f"{stack}/{path}") for path in ("actions", "snapshots", "resources/echo/signal")),
        *(("PATCH", f"{stack}{path}") for path in ("", "/preview", "/resources/echo")),
        ("POST", "http://testserver/identity/v3/auth/tokens"),
    ]:
        api.refused(method, path, body)


def test_an_oversized_body_is_refused(api, stack, monkeypatch):
    monkeypatch.setattr(BaseViewSet, "max_bytes", 1000)
    assert "over the limit" in api.refused("PATCH", stack, {"files": {"big": "x" * 1000}})


@pytest.mark.slow
@pytest.mark.parametrize("field", stacks.CreateFields().fields)
def test_no_value_in_any_field_breaks_the_server(api, stack, field):
    for odd in ODD_VALUES:
        body = {"stack_name": "s", "template": ECHO, field: odd}
        status = api.send("POST", "/stacks/preview", body).status_code
        assert status < 500, odd
        if status != 200 or "\\u0000" in json.dumps(odd):
            api.refused("POST", "/stacks", body)


def test_no_value_in_any_software_field_breaks_the_server(api):
    config = api.call("POST", "/software_configs", {})["software_config"]["id"]
    for path, shape, good in [
        ("/software_configs", software.ConfigFields, {}),
        ("/software_deployments", software.DeploymentFields, {"config_id": config, "server_id": "s"}),
    ]:
        for field in shape().fields:
            statuses = {api.send("POST", path, good | {field: odd}).status_code for odd in ODD_VALUES}
            assert 400 in statuses <= {200, 400, 404}, field
        assert api.get(path)


@pytest.mark.parametrize(
    ("fields", "says"),
    [
        ({"rehearse": "perhaps"}, "rehearse: "),
        ({"cloud": "mars"}, "cloud"),
        ({"files_container": "box"}, "files_container: "),
        ({"paramters": {}}, "Did you mean parameters?"),
        ({"ignore": ["unknown-paramter"]}, "Did you mean unknown-parameter?"),
        ({"parameters": {"word": "\0"}}, "parameters: "),
        ({"files": {"a.sh": 1}}, "files.a.sh: "),
        ({"timeout_mins": HUGE}, "timeout_mins: "),
        ({"tags": ["x" * 81]}, "tags.0: "),
        ({"environment_files": ["gone.yaml"]}, "There is no file gone.yaml"),
    ],
)
def test_a_field_that_cannot_be_honoured_is_refused_by_name(api, stack, fields, says):
    assert says in api.refused("PATCH", stack, fields)
    assert says in api.refused("POST", "/stacks", {"stack_name": "s", "template": ECHO} | fields)


def test_fields_that_ask_for_nothing_are_taken(member):
    api = Api(member)
    idle = {"rehearse": False, "cloud": "local", "files_container": None, "converge": False, "password": "x"}
    stack = api.create(ECHO, timeout_mins=2**31 - 1, **idle)
    assert api.show(stack)["stack_status"] == "CREATE_COMPLETE"


@pytest.mark.parametrize(
    "exported",
    [
        "[",
        "",
        "[]",
        {},
        {"template": 1},
        {"template": ECHO, "resources": []},
        {"template": ECHO, "resources": {"echo": None}},
        {"template": ECHO, "resources": {"echo": {"resources": {"a": {"resource_id": "\0"}}}}},
        {"template": ECHO, "environment": {"parameters": []}},
        {"template": ECHO, "files": "a"},
    ],
)
def test_a_malformed_export_is_not_adopted(api, stack, exported):
    assert "adopt_stack_data" in api.refused(
        "POST", "/stacks", {"stack_name": "s", "adopt_stack_data": exported}
    )


@pytest.mark.parametrize(
    "query",
    [
        "limit=-1",
        "limit=x",
        f"limit={HUGE}",
        "sort_dir=up",
        "marker=x",
        f"marker={UUID(int=1)}",
        "sort_keys=%00",
    ],
)
def test_bad_paging_is_refused(api, stack, query):
    for path in ("/stacks", "/stacks/detail", "/software_configs", f"{stack}/events", f"{stack}/operations"):
        assert query.partition("=")[0] in api.refused("GET", f"{path}?{query}")


def test_bad_filters_are_refused(api, stack):
    for query in (
        "nested_depth=-1",
        "nested_depth=deep",
        "with_detail=perhaps",
        "colour=red",
        "id=1",
        "name=%00",
    ):
        api.refused("GET", f"{stack}/resources?{query}")
    for path in ("/stacks?id=x", "/stacks?show_deleted=x", "/resource_types?name=(", "/stacks/a%00b"):
        api.refused("GET", path)
    api.refused("POST", "/validate?ignore_errors=1", {"template": ECHO})
    assert len(api.resources(stack, nested_depth=2**31 - 1)) == 1


@pytest.mark.parametrize("bad", ["x", str(HUGE), str(UUID(int=1)), "%F0%9F%92%A5", "%FF", "%0A"])
def test_an_id_of_nothing_is_not_found(api, stack, bad):
    echo = links(api.resources(stack)["echo"])["self"]
    for path in (
        *("/stacks", "/stacks/a", "/software_configs", "/software_deployments", "/resource_types"),
        *(f"{stack}/{part}" for part in ("snapshots", "operations", "resources", "outputs")),
        *(stack, f"{echo}/events", "http://testserver/identity"),
    ):
        api.refused("GET", f"{path}/{bad}", expect=404)
