"""The examples in docs/extending.md, installed as a distribution on the path."""

import importlib
import re
import shutil
import sys
import tomllib

import pytest

from orchweb.cloud.protocol import ObjectKind
from orchweb.resources import plugins
from tests import CHECKOUT

PAGE = (CHECKOUT / "docs" / "extending.md").read_text()
EXAMPLE = dict(re.findall(r"```(\w+)\n(.*?)```", PAGE, re.DOTALL))
SOURCE, TEMPLATE = EXAMPLE["python"], EXAMPLE["yaml"]
[(GROUP, POINTS)] = tomllib.loads(EXAMPLE["toml"])["project"]["entry-points"].items()


class Site:
    """A folder on the path. Each change to it is followed by what a restart would do."""

    def __init__(self, folder):
        self.folder = folder

    def install(self, source=SOURCE, points=POINTS, name="acme_notes"):
        info = self.folder / f"{name}-1.0.dist-info"
        info.mkdir(parents=True)
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        lines = (f"{point} = {target}" for point, target in points.items())
        (info / "entry_points.txt").write_text("\n".join([f"[{GROUP}]", *lines]))
        (self.folder / "acme_notes.py").write_text(source)
        self._restart()

    def remove(self):
        shutil.rmtree(self.folder, ignore_errors=True)
        self._restart()

    def _restart(self):
        sys.modules.pop("acme_notes", None)
        importlib.invalidate_caches()
        plugins.installed.cache_clear()
        ObjectKind.declared.pop("queue", None)


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setenv("ACME_NOTES", str(tmp_path))
    monkeypatch.syspath_prepend(tmp_path / "site")
    site = Site(tmp_path / "site")
    yield site
    site.remove()
