"""The main job on a machine that has no Graphviz and no sandbox."""

import os
from pathlib import Path

import pytest

from orchweb import examples
from tests.cli.support import FAILING_CLUSTER, Site, browser

pytestmark = pytest.mark.slow
HIDDEN = {"dot", "bwrap", "unshare"}


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    programs = tmp_path_factory.mktemp("bin")
    found = {path.name: path for folder in reversed(os.get_exec_path()) for path in Path(folder).glob("*")}
    for name in found.keys() - HIDDEN:
        (programs / name).symlink_to(found[name].absolute())
    site = Site(tmp_path_factory.mktemp("bare"), PATH=str(programs))
    with site.serving():
        yield site


def test_a_bundled_example_runs_regardless_and_its_page_shows_the_cause(bare):
    template = examples.FOLDER / "message-queue/main.yaml"
    quickest = ["-P", "broker_count=2", "-P", "base_port=9100"]  # The later brokers sleep for longer.
    [cause] = bare.report("deploy", "queue", "-t", template, *quickest)["diagnostics"]
    assert (cause["code"], cause["count"]) == ("deployment-failed", 2)
    assert "is reserved for" in cause["deploy_stderr"]

    [stack] = [row for row in bare.report("list") if row["stack_name"] == "queue"]
    session = browser()
    session.get(bare.link)
    page = session.get(f"{bare.url}/stacks/{stack['id']}/").text
    assert "is reserved for" in page
    assert cause["file"] in page


def test_any_other_script_is_refused_with_the_choices(bare):
    [cause] = bare.report("deploy", "cluster", "-t", FAILING_CLUSTER)["diagnostics"]
    assert cause["code"] == "script-not-run"
    for choice in ("bubblewrap", "unshare", "ORCHWEB_ALLOW_UNCONFINED_SCRIPTS"):
        assert choice in f"{cause['message']} {cause['hint']}"
