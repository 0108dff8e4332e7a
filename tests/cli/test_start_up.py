"""Most of a short command's time goes on imports and on round trips, so each is held to what it needs."""

import sys
from unittest.mock import Mock

import pytest

from orchweb.cli.client import progress, transport
from orchweb.cli.client.api import ApiClient, ApiRefusalError
from orchweb.cli.main import main
from orchweb.hot.diagnostics.report import Report
from orchweb.resources.catalogue import built_in
from tests import CHECKOUT
from tests.cli.support import Site, write
from tests.support import hot, resource

VALUES = hot({"word": resource("Value", value="one")})
SHOP = CHECKOUT / "orchweb/examples/web-shop"
SLOW = ("django", "celery", "yaql", "requests", "openstack")


def printed(site, program):
    return site.execute(sys.executable, "-c", program).stdout.splitlines()[-1].split()


def loaded(site, *words):
    """The modules of a command that succeeds."""
    program = f"""
import sys
from orchweb.cli.main import main
try:
    main({list(map(str, words))!r})
except SystemExit as end:
    print(int(end.code), *sys.modules)
"""
    status, *modules = printed(site, program)
    assert status == "0"
    return set(modules)


def within(modules, *packages):
    return {module for module in modules if f"{module}.".startswith(tuple(f"{name}." for name in packages))}


def ours(*packages):
    return [f"orchweb.{name}" for name in packages]


@pytest.fixture
def offline(tmp_path):
    return Site(write(tmp_path, {"main.yaml": VALUES}), embedded=True)


def test_every_command_is_listed_under_its_own_name():
    assert [command.name for command in main.commands.values()] == list(main.commands)


def test_the_version_needs_no_command(offline):
    assert within(loaded(offline, "--version"), "orchweb") == {"orchweb", "orchweb.cli", "orchweb.cli.main"}


def test_help_needs_neither_the_language_nor_a_client(offline):
    assert not within(loaded(offline, "--help"), *SLOW, "yaml", *ours("hot", "cli.client"))


def test_validation_loads_only_what_the_template_calls_for(offline):
    modules = loaded(offline, "validate", "-t", "main.yaml")
    assert within(modules, *ours("resources.heat")) == set(ours("resources.heat", "resources.heat.value"))
    assert not within(modules, *ours("resources.nova", "resources.lints", "resources.cloud_types"))
    assert not within(
        modules, *ours("engine.apply", "engine.provenance", "engine.drift", "engine.plan.model")
    )
    assert not within(
        modules, *SLOW, "regex", "email", "logging", "subprocess", "tempfile", "importlib.metadata"
    )
    assert not offline.data.exists()


def test_a_rehearsal_loads_no_type_of_a_service_that_it_does_not_use(offline):
    modules = loaded(offline, "rehearse", "-t", SHOP / "main.yaml", "-e", SHOP / "environments/staging.yaml")
    assert "orchweb.resources.nova.server" in modules
    assert not within(modules, *SLOW, *ours("resources.designate.zones", "resources.barbican.secret"))


def test_a_client_loads_no_engine_and_reads_yaml_only_to_gather_files(site, name, tmp_path):
    template = write(tmp_path, {"main.yaml": VALUES}) / "main.yaml"
    assert site.run("list").returncode == 0  # The first command needs Django, to make a token.
    unused = (*SLOW, *ours("engine", "resources", "hot.functions", "hot.template"))
    assert not within(loaded(site, "deploy", name, "-t", template), *unused)
    for words in (["list"], ["explain", name], ["delete", name, "--yes"]):
        assert not within(loaded(site, *words), *unused, "yaml")


def test_each_type_is_found_in_the_folder_of_its_service():
    for name, resource_type in built_in().items():
        folder = type(resource_type).__module__.split(".")[2]
        services = {spelling.split("::")[1].lower() for spelling in (name, *resource_type.former_names)}
        assert services == {folder}, name


def test_every_kind_of_object_is_known_before_any_type_is(offline):
    program = """
from orchweb.resources.catalogue import built_in, object_kinds
print(len(object_kinds()), built_in() and len(object_kinds()))
"""
    before, after = printed(offline, program)
    assert before == after


def test_an_operation_that_soon_ends_is_asked_for_its_events_once(monkeypatch):
    monkeypatch.setattr(progress, "EVENTS_SECONDS", 3600)
    stack = Mock(**{"events.return_value": []})
    stack.name = "web"
    stack.report.side_effect = map(Report, ["CREATE_IN_PROGRESS", "CREATE_IN_PROGRESS", "CREATE_COMPLETE"])
    assert progress.follow(stack).status == "CREATE_COMPLETE"
    assert stack.events.call_count == 1


@pytest.mark.parametrize("is_local", [True, False])
def test_either_transport_carries_queries_bodies_and_refusals(site, name, monkeypatch, is_local):
    monkeypatch.setattr(transport, "_is_this_machine", lambda url: is_local)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    assert site.run("list").returncode == 0
    client = ApiClient(*site.remote().values())
    client.call("POST", "/stacks", {"stack_name": name, "template": VALUES, "tags": ["a b", "é"]})
    assert [row["stack_name"] for row in client.stacks(tags="a b,é", name=[name, "other"], marker=None)] == [
        name
    ]
    with pytest.raises(ApiRefusalError, match="already exists"):
        client.call("POST", "/stacks", {"stack_name": name, "template": VALUES})
