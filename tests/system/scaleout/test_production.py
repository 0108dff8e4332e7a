"""Runs the commands of docs/production.md, as written but for their paths, ports and users."""

import os
import re
import shlex
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import requests

from tests import CHECKOUT, services
from tests.cli.support import ORCHWEB, Site, browser, free_port, write
from tests.resources.infrastructure import volume
from tests.resources.support import attr, ref
from tests.support import eventually, hot, resource

WAITING = hot(
    {
        "word": resource("RandomString"),
        "disk": volume(),
        "handle": resource("WaitConditionHandle"),
        "wait": resource("WaitCondition", ["word", "disk"], handle=ref("handle"), timeout=3000),
    },
    {"word": attr("word", "value")},
)
NGINX = """
daemon off; master_process off; pid {0}/nginx.own-pid; events {{}}
http {{
    client_body_temp_path {0}/body; proxy_temp_path {0}/proxy; fastcgi_temp_path {0}/fastcgi;
    uwsgi_temp_path {0}/uwsgi; scgi_temp_path {0}/scgi; access_log off;
    include {0}/etc/nginx/conf.d/*.conf;
}}
"""


class Host:
    """A scratch folder that stands for the root of a new machine."""

    def __init__(self, folder):
        self.folder, port, database = folder, free_port(), urlsplit(services.DATABASE_URL)
        self.url, self.certificate = f"https://localhost:{port}", folder / "etc/orchweb/tls.crt"
        self.changes = {
            "https://orchweb.example.com": self.url,
            "listen 443": f"listen 127.0.0.1:{port}",
            "8001": str(free_port()),
            "8002": str(free_port()),
            "redis://127.0.0.1:6379/0": services.BROKER_URL,
            "/opt/orchweb": sys.prefix,
            **{path: f"{folder}{path}" for path in ("/etc/", "/var/")},
        }
        for path in ("etc/orchweb", "etc/systemd/system", "etc/nginx/conf.d", "var/backups"):
            (folder / path).mkdir(parents=True)
        files = {
            f"deploy/{path.name}": self.adapted(path.read_text()) for path in (CHECKOUT / "deploy").iterdir()
        }
        write(folder, files | {"nginx.conf": NGINX.format(folder)})
        self.environ = {
            **{
                name: value
                for name, value in os.environ.items()
                if not name.startswith(("ORCHWEB_", "DJANGO_"))
            },
            "PGHOST": database.hostname,
            "PGPORT": str(database.port),
            "PGUSER": database.username,
            "PGPASSWORD": database.password,
            "CURL_CA_BUNDLE": str(self.certificate),
            "no_proxy": "localhost",
            "SCRATCH": str(folder),
            "PATH": f"{Path(__file__).parent}:{os.environ['PATH']}",
        }

    def adapted(self, text):
        return re.sub("|".join(map(re.escape, self.changes)), lambda found: self.changes[found[0]], text)

    def blocks(self, heading):
        section = (
            (CHECKOUT / "docs/production.md").read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
        )
        return [self.adapted(block) for block in re.findall(r"```sh\n(.*?)```", section, re.DOTALL)]

    def shell(self, script):
        preamble = 'runuser() { shift 3; "$@"; }\n' + self.blocks("Configure")[1]
        line = ["bash", "-euo", "pipefail", "-c", preamble + script]
        done = subprocess.run(line, cwd=self.folder, env=self.environ, capture_output=True, text=True)
        assert done.returncode == 0, (script, done.stdout, done.stderr, self.logs())
        return done.stdout

    def follow(self, heading):
        return self.shell("".join(self.blocks(heading)))

    def logs(self):
        return "".join(path.read_text() for path in self.folder.glob("orchweb-*.log"))

    def visitor(self):
        session = browser()
        session.verify = str(self.certificate)
        return session


@pytest.fixture
def host(tmp_path):
    host = Host(tmp_path)
    key = host.certificate.with_suffix(".key")
    host.shell(
        f"openssl req -x509 -newkey rsa:2048 -nodes -keyout {key} -out {host.certificate} "
        "-subj /CN=localhost -addext subjectAltName=DNS:localhost"
    )
    yield host
    host.shell('systemctl stop nginx "${units[@]}" || true')


def test_the_documented_set_up_serves_survives_rotation_and_is_restored(host):
    host.follow("Configure")
    printed = host.follow("Start")
    assert "System check identified no issues" in printed
    units = f"{host.folder}/etc/systemd/system"
    assert host.shell(f"systemd-analyze verify {units}/orchweb-{{web@8001,worker@1}}.service 2>&1") == ""

    person, link = host.visitor(), printed.splitlines()[-1]
    page = person.get(link, headers={"Accept": "text/html"})
    assert (page.status_code, "max-age" in page.headers["Strict-Transport-Security"]) == (200, True)
    assert {cookie.secure for cookie in person.cookies} == {True}
    form = {"csrfmiddlewaretoken": person.cookies["csrftoken"]}
    assert person.post(f"{host.url}/admin/logout/", form, headers={"Origin": host.url}).status_code == 200
    assert host.visitor().get(f"{host.url}/metrics").status_code == 401

    exports = dict(
        word.split("=", 1) for word in shlex.split(host.shell("as_orchweb orchweb env")) if "=" in word
    )
    client, stacks = host.visitor(), f"{exports['OS_ENDPOINT']}/stacks"
    client.headers["X-Auth-Token"] = exports["OS_TOKEN"]

    def get(path):
        def answer():
            time.sleep(0.2)
            with suppress(requests.RequestException):
                return (found := client.get(f"{kept}{path}")).ok and found.json()

        return eventually(answer)

    def signal_and_finish():
        get("")
        host.visitor().post(signal_url, json={}).raise_for_status()
        stack = eventually(lambda: "PROGRESS" not in (stack := get("")["stack"])["stack_status"] and stack)
        assert (stack["stack_status"], stack["outputs"][0]["output_value"]) == ("CREATE_COMPLETE", word)
        client.post(f"{kept}/actions", json={"check": None}).raise_for_status()
        assert (
            eventually(lambda: "PROGRESS" not in (state := get("")["stack"]["stack_status"]) and state)
            == "CHECK_COMPLETE"
        )

    created = client.post(stacks, json={"stack_name": "kept", "template": WAITING}).json()
    kept = created["stack"]["links"][0]["href"]
    assert kept.startswith(host.url)
    eventually(lambda: get("/resources/wait")["resource"]["resource_status"] == "CREATE_IN_PROGRESS")
    word = get("/resources/word")["resource"]["attributes"]["value"]
    signal_url = get("/resources/handle")["resource"]["attributes"]["endpoint"]

    host.follow("Back up")
    host.shell("cp -a var/lib/orchweb/local-cloud var/backups/")
    host.follow("Rotate the key")
    assert "OLD" not in (host.folder / "etc/orchweb/env").read_text()
    signal_and_finish()
    with_old_key = host.shell(f"set -a; . var/backups/orchweb.env; {ORCHWEB} worker 2>&1 || true")
    assert "written with another secret key" in with_old_key

    host.shell("cp -a var/backups/local-cloud var/lib/orchweb/")
    host.follow("Restore")
    assert get("")["stack"]["stack_status"] == "CREATE_IN_PROGRESS"
    signal_and_finish()
    assert not [
        secret for secret in (word, link[-20:], signal_url[-20:], "Traceback") if secret in host.logs()
    ]


def test_a_generated_key_is_rotated_by_one_command(tmp_path):
    site = Site(
        write(
            tmp_path,
            {"main.yaml": hot({"word": resource("RandomString"), "disk": volume()}, {"word": ref("word")})},
        ),
        embedded=True,
    )
    with site.serving():
        before, old = (
            site.report("deploy", "kept", "-t", tmp_path / "main.yaml"),
            (site.data / "secret.key").read_text(),
        )
        assert "is already using" in site.run("rotate-key").stderr
    assert site.run("rotate-key").returncode == 0
    assert old not in (site.data / "secret.key").read_text()
    assert "another secret key" in site.run("serve", "--port", 0, ORCHWEB_SECRET_KEY=old).stderr
    with site.serving():
        assert site.report("deploy", "kept", "-t", tmp_path / "main.yaml")["outputs"] == before["outputs"]
        assert site.call("delete", "kept", "--yes").returncode == 0
