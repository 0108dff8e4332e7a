import os

import pytest
from openstack.config import loader

from tests.cloud.credentials.support import Authority


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """The only folder in which the SDK looks for a user's settings."""
    (folder := tmp_path / "home").mkdir()
    for paths, name in (("CONFIG", "clouds"), ("SECURE", "secure"), ("VENDOR", "clouds-public")):
        monkeypatch.setattr(loader, f"{paths}_FILES", [str(folder / f"{name}.yaml")])
    for name in [name for name in os.environ if name.startswith("OS_")]:
        monkeypatch.delenv(name)
    return folder


@pytest.fixture
def authority(tmp_path):
    return Authority(tmp_path / "ca.pem")
