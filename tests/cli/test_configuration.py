"""An unsafe or unusable configuration refuses to start, and says what to set."""

import os
import re
import runpy
from importlib.util import find_spec

import pytest

from orchweb.cli.errors import CannotRunError
from orchweb.cli.server import lifecycle, processes
from orchweb.cloud.sandbox import ScriptLimits
from orchweb.config import ConfigError
from orchweb.hot.limits import Limits
from orchweb.stacks.workers.guests import script_policy
from tests import CHECKOUT

KEY = "0123456789abcdef" * 4
POSTGRES = "postgresql://user:planted@127.0.0.1:1/orchweb"


@pytest.fixture
def load(monkeypatch, tmp_path):
    """Read the settings afresh."""

    def load(**variables):
        ours = {f"ORCHWEB_{name}": value for name, value in {"DATA_DIR": str(tmp_path), **variables}.items()}
        monkeypatch.setattr(os, "environ", {**os.environ, **ours})
        return runpy.run_path(find_spec("orchweb.settings").origin)

    return load


@pytest.mark.parametrize(
    ("variables", "advice"),
    [
        ({"ALLOWED_HOSTS": "*"}, "List the names"),
        ({"ALLOWED_HOSTS": "orchweb.example"}, "ORCHWEB_PUBLIC_URL"),
        ({"PUBLIC_URL": "http://orchweb.example"}, "ORCHWEB_ALLOW_HTTP=1"),
        ({"PUBLIC_URL": "https://"}, "names no host"),
        ({"SECRET_KEY": "secret"}, "openssl rand"),
        ({"DATABASE_URL": POSTGRES}, "ORCHWEB_SECRET_KEY"),
        ({"DATABASE_URL": "mysql://user:planted@127.0.0.1/x", "SECRET_KEY": KEY}, "postgresql://"),
        (
            {"DATABASE_URL": "postgresql://user:planted@127.0.0.1:port/x", "SECRET_KEY": KEY},
            "ORCHWEB_DATABASE_URL",
        ),
        ({"DATABASE_URL": "postgresql://user:planted@127.0.0.1", "SECRET_KEY": KEY}, "name of a database"),
        ({"BROKER_URL": "redis://127.0.0.1:1"}, "ORCHWEB_DATABASE_URL"),
        ({"OIDC_ISSUER": "https://id.example"}, "ORCHWEB_OIDC_CLIENT_ID"),
        ({"OIDC_CLIENT_SECRET": "planted"}, "ORCHWEB_OIDC_ISSUER"),
        ({"OIDC_ISSUER": "http://id.example", "OIDC_CLIENT_ID": "a"}, "must start with https://"),
        ({"OIDC_ISSUER": "https://id.example/.well-known/x", "OIDC_CLIENT_ID": "a"}, "`issuer`"),
        ({"TRUSTED_PROXY": "*"}, "one IP address"),
        ({"LEASE_SECONDS": "0"}, "from 1"),
        ({"WORKER_THREADS": "many"}, "whole number"),
        ({"LOG_FORMAT": "xml"}, "text, json"),
    ],
)
def test_a_bad_setting_is_refused_with_advice(load, variables, advice):
    with pytest.raises(ConfigError, match=advice) as refusal:
        load(**variables)
    assert "planted" not in str(refusal.value)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("MAX_YAQL_SECONDS", value) for value in ("many", "0", "-1", "inf", "nan")),
        ("MAX_RESOURCES", "1.5"),
        ("SCRIPT_SECONDS", "0"),
        ("SCRIPT_MEMORY_BYTES", "1G"),
        ("SCRIPT_PROCESSES", "-1"),
        ("SCRIPT_FILE_BYTES", "9" * 19),
        ("ALLOW_UNCONFINED_SCRIPTS", "maybe"),
        ("RUN_SCRIPTS", "2"),
    ],
)
def test_a_bad_limit_or_switch_is_named_with_its_value(load, name, value):
    with pytest.raises(ConfigError, match=f"^ORCHWEB_{name} must be .*, not '{value}'"):
        load(**{name: value})


def test_limits_are_set_by_variables(load):
    found = load(MAX_RESOURCES="7", MAX_YAQL_SECONDS="0.5", SCRIPT_SECONDS=" 9 ", SCRIPT_DISK_BYTES="9" * 18)
    assert found["LIMITS"] == Limits(resources=7, yaql_seconds=0.5)
    assert found["SCRIPT_LIMITS"] == ScriptLimits(seconds=9, disk_bytes=10**18 - 1)


def test_an_empty_variable_keeps_the_default(load):
    found = load(MAX_RESOURCES="", SCRIPT_SECONDS=" ", LEASE_SECONDS="")
    assert found["LIMITS"] == Limits()
    assert found["SCRIPT_LIMITS"] == ScriptLimits()
    assert found["LEASE_SECONDS"] == 30


@pytest.mark.parametrize("name", ["LOOPBACK_GUESTS", "ALLOW_UNCONFINED_SCRIPTS", "RUN_SCRIPTS"])
def test_every_switch_takes_the_same_spellings(load, name):
    assert {load(**{name: value})[name] for value in ("1", "true", "Yes", " ON ")} == {True}
    assert {load(**{name: value})[name] for value in ("0", "FALSE", "no", "off")} == {False}


@pytest.mark.parametrize(
    ("exposed", "switch", "enabled"),
    [(False, "", True), (True, "", False), (True, "1", True), (False, "0", False)],
)
def test_scripts_are_off_by_default_on_an_exposed_server(load, settings, exposed, switch, enabled):
    settings.EXPOSED, settings.RUN_SCRIPTS = exposed, load(RUN_SCRIPTS=switch)["RUN_SCRIPTS"]
    assert script_policy().enabled is enabled


def test_scripts_get_the_operators_limits_and_see_no_private_folder(settings, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    settings.SCRIPT_LIMITS, settings.ALLOW_UNCONFINED_SCRIPTS = ScriptLimits(seconds=9), True
    policy = script_policy()
    assert policy.limits.seconds == 9
    assert policy.allow_unconfined
    assert set(policy.hidden) == {tmp_path, settings.DATA_DIR}


def test_only_config_reads_the_settings_from_the_environment():
    """Other modules may read `OS_*` and the like, or hand a setting's name to `config`, but not both."""
    reads, names = re.compile(r"\b(environ|getenv|envvar)\b"), re.compile(r'"ORCHWEB_[A-Z_]*["{]')
    sources = {path.relative_to(CHECKOUT): path.read_text() for path in CHECKOUT.glob("orchweb/**/*.py")}
    readers = [str(path) for path, source in sources.items() if reads.search(source) and names.search(source)]
    assert readers == ["orchweb/config.py"]


def test_an_https_address_makes_cookies_and_browsers_keep_to_tls(load):
    found = load(PUBLIC_URL="https://orchweb.example/")
    assert all(found[name] for name in ("SESSION_COOKIE_SECURE", "CSRF_COOKIE_SECURE", "SECURE_HSTS_SECONDS"))
    assert ("orchweb.example" in found["ALLOWED_HOSTS"], found["SILENCED_SYSTEM_CHECKS"]) == (
        True,
        ["security.W021"],
    )


@pytest.mark.parametrize(
    ("host", "variables", "advice"),
    [
        ("0.0.0.0", {}, "ORCHWEB_PUBLIC_URL"),
        ("::", {"ALLOW_HTTP": "1"}, "its own name"),
        ("192.0.2.1", {}, "ORCHWEB_ALLOW_HTTP"),
        ("0.0.0.0", {"PUBLIC_URL": "https://orchweb.example"}, "ORCHWEB_TRUSTED_PROXY"),
        ("0.0.0.0", {"PUBLIC_URL": "https://orchweb.example", "TRUSTED_PROXY": "192.0.2.9"}, None),
        ("0.0.0.0", {"PUBLIC_URL": "http://orchweb.example", "ALLOW_HTTP": "1"}, None),
        ("::1", {}, None),
    ],
)
def test_listening_beyond_loopback_needs_a_name_and_tls(load, settings, host, variables, advice):
    """Only the check is called, so nothing listens."""
    found = load(**variables)
    settings.EXPOSED, settings.BEHIND_TLS = found["EXPOSED"], found["BEHIND_TLS"]
    if advice is None:
        assert lifecycle.require_safe_host(host) is None
    else:
        with pytest.raises(CannotRunError, match=advice):
            lifecycle.require_safe_host(host)


def test_separate_workers_need_a_broker_and_the_public_address(settings):
    settings.BROKER_URL = settings.PUBLIC_URL = ""
    for start in (processes.work, lambda: processes.serve("127.0.0.1", 0, with_worker=False)):
        with pytest.raises(CannotRunError, match="ORCHWEB_BROKER_URL"):
            start()
    settings.BROKER_URL = "redis://127.0.0.1:1"
    with pytest.raises(CannotRunError, match="ORCHWEB_PUBLIC_URL"):
        processes.work()
