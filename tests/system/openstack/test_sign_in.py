from pathlib import Path
from uuid import uuid4

import yaml
from keystoneauth1.identity import v3
from keystoneauth1.session import Session

from orchweb.cloud.openstack.account import read_account
from tests.cli.support import write
from tests.cloud.openstack.support import REAL


def test_an_application_credential_signs_in(site, cloud):
    account = read_account(Path(REAL).read_text(), "demo")[1]
    keystone = Session(v3.Password(account.auth_url, **account.sign_in))
    url = f"{account.auth_url}/users/{keystone.get_user_id()}/application_credentials"
    made = keystone.post(url, json={"application_credential": {"name": uuid4().hex}}).json()
    auth = {f"application_credential_{key}": made["application_credential"][key] for key in ("id", "secret")}
    write(
        site.folder,
        {"app.yaml": yaml.safe_dump({"clouds": {"app": {"auth": auth | {"auth_url": account.auth_url}}}})},
    )
    added = site.run("cloud", "add", "app", "--file", "app.yaml")
    assert (added.returncode, cloud.client.project_id in added.stdout) == (0, True), added.stderr
