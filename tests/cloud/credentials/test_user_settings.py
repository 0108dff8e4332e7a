"""Finding a cloud's settings on the user's machine. Nothing here calls a cloud."""

import json

import pytest
import yaml

from orchweb.cloud.openstack.account import AccountError, account_of
from orchweb.cloud.openstack.user_settings import GivenFile, resolve
from tests.cloud.credentials.support import save

URL = "https://keystone.example/v3"
WHO = {"auth_url": URL, "username": "ann", "project_name": "shop"}
WHOLE = WHO | {"password": "s3cret"}
OPENRC = {f"OS_{key.upper()}": value for key, value in WHOLE.items()}


@pytest.fixture
def export(monkeypatch):
    return lambda **variables: [monkeypatch.setenv(*pair) for pair in variables.items()]


def found(path=None, name="prod", **options):
    given = GivenFile(path, path.read_bytes()) if path else None
    fields = resolve(name, lambda owner: f"typed for {owner}", given, **options).fields
    return account_of("clouds.prod", json.loads(json.dumps(fields)))


def test_an_openrc_is_taken_even_after_orchweb_env(export):
    export(OS_AUTH_TYPE="admin_token", OS_TOKEN="ours", OS_ENDPOINT="http://127.0.0.1:8000/v1/default")
    export(**OPENRC, OS_REGION_NAME="Two", OS_ENDPOINT_TYPE="internalURL", OS_USER_DOMAIN_NAME="Staff")
    account = found()
    assert (account.auth_url, account.region, account.interface) == (URL, "Two", "internalURL")
    assert account.sign_in == {
        "username": "ann",
        "password": "s3cret",
        "project_name": "shop",
        "user_domain_name": "Staff",
        "project_domain_id": "default",
    }


@pytest.mark.parametrize("auth_type", [{}, {"OS_AUTH_TYPE": "v3applicationcredential"}])
def test_an_application_credential_s_secret_may_hold_braces(export, auth_type):
    export(
        OS_AUTH_URL=URL,
        OS_APPLICATION_CREDENTIAL_ID="id",
        OS_APPLICATION_CREDENTIAL_SECRET="a{b}{",
        **auth_type,
    )
    assert found().sign_in["application_credential_secret"] == "a{b}{"


@pytest.mark.parametrize(
    ("name", "options", "variables", "user"),
    [
        ("east", {"entry": "west"}, {}, "west"),
        ("east", {}, {"OS_CLOUD": "west"}, "east"),
        ("prod", {}, {"OS_CLOUD": "west"} | OPENRC, "west"),
        ("prod", {}, OPENRC, "ann"),
    ],
)
def test_the_entry_is_the_option_s_then_the_name_s_then_the_variables(
    home, export, name, options, variables, user
):
    save(home / "clouds.yaml", **{entry: {"auth": WHOLE | {"username": entry}} for entry in ("east", "west")})
    export(**variables)
    assert found(name=name, **options).sign_in["username"] == user


@pytest.mark.parametrize("is_named", [False, True])
def test_the_password_comes_from_secure_yaml_as_it_was_typed(home, is_named):
    path = save(home / "clouds.yaml", only={"auth": WHOLE})
    (home / "secure.yaml").write_text("clouds: {only: {auth: {password: 0123}}}")
    assert found(path if is_named else None).sign_in["password"] == "0123"


@pytest.mark.parametrize(("auth", "password"), [(WHOLE, "s3cret"), (WHO, "from home")])
def test_a_secure_yaml_elsewhere_only_fills_a_gap_in_a_named_file(home, tmp_path, auth, password):
    save(home / "secure.yaml", openstack={"auth": {"password": "from home"}}, other={})
    assert found(save(tmp_path / "new.yaml", openstack={"auth": auth})).sign_in["password"] == password


@pytest.mark.parametrize(
    ("variables", "password"),
    [
        ({}, f"typed for ann at {URL}"),
        ({"OS_PASSWORD": "exported"}, "exported"),
        (OPENRC, "s3cret"),
        (OPENRC | {"OS_AUTH_URL": "https://other.example"}, f"typed for ann at {URL}"),
        (OPENRC | {"OS_USERNAME": "bob"}, f"typed for ann at {URL}"),
    ],
)
def test_a_missing_password_is_never_that_of_another_cloud_or_user(home, export, variables, password):
    export(**variables)
    assert found(save(home / "clouds.yaml", prod={"auth": WHO})).sign_in["password"] == password


def test_a_profile_of_the_user_s_own_gives_the_address_and_the_regions(home, export):
    profile = {"auth": {"auth_url": "https://{region_name}.example"}, "regions": ["north", "south"]}
    save(home / "clouds-public.yaml", "public-clouds", ours=profile)
    save(home / "clouds.yaml", prod={"profile": "ours", "auth": {"username": "a", "project_id": "p"}})
    assert found().auth_url == "https://north.example/v3"
    export(OS_REGION_NAME="south")
    assert (found().region, found(region="north").region) == ("south", "north")


def test_a_profile_that_the_sdk_ships_is_known(home):
    save(home / "clouds.yaml", prod={"profile": "otc", "auth": {"username": "a", "project_id": "p"}})
    assert found().auth_url.startswith("https://iam.")


def test_region_name_chooses_among_the_regions(home):
    assert (
        found(save(home / "a.yaml", prod={"auth": WHOLE, "regions": ["a", "b"], "region_name": "b"})).region
        == "b"
    )


@pytest.mark.parametrize("key", ["cacert", "verify", "OS_CACERT"])
def test_a_ca_file_is_sent_as_its_certificates_alone(home, export, authority, key):
    export(**{key: str(authority.path)})
    path = save(home / "clouds.yaml", prod={"auth": WHOLE, key: str(authority.path)})
    assert resolve("prod", str).fields["cacert"] == found(path).cacert == authority.certificate


def test_nothing_is_sent_that_the_server_does_not_read(home, export):
    export(OS_TOKEN="planted")
    entry = {"auth": WHOLE | {"token": "planted"}, "metrics": {"influxdb": {"password": "planted"}}}
    save(home / "clouds.yaml", prod=entry, other={"auth": WHO | {"password": "planted"}})
    assert "planted" not in json.dumps(resolve("prod", str).fields)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_windows_saved_is_read(home, encoding):
    text = yaml.safe_dump({"clouds": {"prod": {"auth": WHO | {"password": "sésame"}}}}, allow_unicode=True)
    (home / "clouds.yaml").write_text(text, encoding, newline="\r\n")
    assert found().sign_in["password"] == "sésame"


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        (None, "clouds.prod.auth is missing"),
        ({"auth": ["s3cret"]}, "clouds.prod.auth is missing"),
        ({"auth": {"auth_url": URL, "password": "s3cret"}}, "clouds.prod.auth needs username"),
        ({"auth": {"password": "s3cret"}, "profile": "nobody"}, "profile nobody is unknown"),
        ({"auth": WHOLE, "cacert": "gone.pem"}, "Cannot read the CA certificate gone.pem"),
        ({"auth": WHOLE, "cacert": __file__}, "is not in PEM form"),
        ({"auth": WHOLE, "cert": "mine.pem"}, "client's certificate is not supported"),
        ({"auth": WHO, "auth_type": "v3oidcpassword"}, "auth_type must be one of"),
        ({"auth": WHOLE, "regions": True}, "cannot be used"),
    ],
)
def test_settings_that_cannot_be_used_are_refused_before_any_question(home, entry, words):
    save(home / "clouds.yaml", prod=entry)
    with pytest.raises(AccountError, match=words) as caught:
        resolve("prod", pytest.fail)
    assert "s3cret" not in str(caught.value)


def test_a_broken_secure_yaml_is_named_and_not_quoted(home, caplog):
    save(home / "clouds.yaml", prod={"auth": WHO})
    (home / "secure.yaml").write_text("clouds:\n  prod: {auth: {password: *s3cret}}")
    with pytest.raises(AccountError, match=r"secure.yaml is not valid YAML, at line 2\.$"):
        found()
    assert "s3cret" not in caplog.text


def test_what_is_missing_is_named_as_the_user_would_set_it(export):
    with pytest.raises(AccountError, match="No cloud was found"):
        found()
    export(OS_AUTH_URL=URL, OS_USERNAME="ann")
    with pytest.raises(AccountError, match="Set OS_PROJECT_NAME or OS_PROJECT_ID"):
        found()
