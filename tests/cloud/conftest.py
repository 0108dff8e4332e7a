import shutil
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from orchweb.cloud.local import LocalCloud
from orchweb.cloud.local.guest import stop_scripts
from orchweb.cloud.sandbox import NoSandboxError, find_sandbox
from tests.cloud.support import Server, Sleeper

PROGRAMS = {"bubblewrap": "bwrap", "unshare": "unshare"}
HOST_PROGRAMS = {tool: shutil.which(name) for tool, name in PROGRAMS.items()}


@pytest.fixture
def cloud(tmp_path: Path) -> LocalCloud:
    return LocalCloud(tmp_path / "cloud", "alpha")


@pytest.fixture
def server(cloud: LocalCloud) -> Server:
    return Server(cloud)


@pytest.fixture
def bare_path(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    """The only directory on PATH, and an empty one."""
    directory = tmp_path / "bin"
    directory.mkdir()
    monkeypatch.setenv("PATH", str(directory))
    return directory


@pytest.fixture(params=PROGRAMS)
def sandbox(request: pytest.FixtureRequest, bare_path: Path) -> str:
    """Each sandbox in turn, alone on PATH."""
    if program := HOST_PROGRAMS[request.param]:
        (bare_path / PROGRAMS[request.param]).symlink_to(program)
    try:
        return find_sandbox().tool
    except NoSandboxError as problems:
        pytest.skip(f"{request.param} cannot start here: {problems}")


@pytest.fixture
def sleeper() -> Sleeper:
    return Sleeper()


@pytest.fixture
def background() -> Iterator[ThreadPoolExecutor]:
    with ThreadPoolExecutor(8) as pool:
        yield pool
        stop_scripts()
