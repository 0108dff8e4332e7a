"""Ways to reach a Heat: as the user, on their own machine, or as the server, within its operator's bounds."""

import json
import os
from functools import lru_cache
from typing import Any, Self

from keystoneauth1.identity import BaseIdentityPlugin
from keystoneauth1.noauth import NoAuth
from keystoneauth1.session import Session
from keystoneauth1.token_endpoint import Token
from msgspec import Struct
from msgspec.structs import asdict

from orchweb.cloud.openstack.account import (
    WITHOUT_KEYSTONE,
    Account,
    AccountError,
    choose_entry,
    is_plain_url,
    read_account,
)
from orchweb.cloud.openstack.transport import catalogue_of, open_session, session_for
from orchweb.cloud.openstack.user_settings import AskPassword, signed_in_region
from orchweb.heat.client import Heat, HeatError, as_heat_errors, retry_policy
from orchweb.heat.inspection.reading import entries, text

TIMEOUT = 30.0
SERVICE = "orchestration"


def _plain_url(url: str) -> str:
    """The address becomes a label, so it must hold no password."""
    if not is_plain_url(url):
        raise HeatError("Heat's address must look like https://heat.example.com:8004/v1/PROJECT_ID.")
    return url


def _token(endpoint: str, token: str) -> Any:
    if not (token.isascii() and token.isprintable()):
        raise HeatError("The token holds characters that no token has.")
    return Token(endpoint, token) if token else NoAuth(endpoint)


def _in_catalogue(session: Session, region: str | None, interface: Any) -> str:
    with as_heat_errors():
        catalogue = catalogue_of(session)
        return str(catalogue.url_for(service_type=SERVICE, region_name=region or None, interface=interface))


def _unasked(owner: str) -> str:
    raise AccountError(f"The password of {owner} is missing.")


def connect_as_user(cloud: str | None, timeout: float = TIMEOUT, ask: AskPassword = _unasked) -> Heat:
    """The Heat that the `openstack` command would call: that of a clouds.yaml's entry, or of `OS_*`."""
    endpoint, token = (os.environ.get(name, "").strip() for name in ("OS_ENDPOINT", "OS_TOKEN"))
    if not (cloud or endpoint or os.environ.get("OS_AUTH_URL")):
        raise HeatError("Name a cloud with --os-cloud, or set the OS_* variables of the openstack command.")
    auth_type = os.environ.get("OS_AUTH_TYPE")
    # An openrc that is sourced after `orchweb env` leaves its type, admin_token, in place.
    is_left_over = auth_type == "admin_token" and "OS_USERNAME" in os.environ
    has_keystone = os.environ.get("OS_AUTH_URL") and (is_left_over or auth_type not in WITHOUT_KEYSTONE)
    if not cloud and not has_keystone and auth_type != "http_basic":
        verify = os.environ.get("OS_INSECURE", "").lower() not in ("1", "true")
        trusted = verify and (os.environ.get("OS_CACERT") or True)
        session = open_session(_token(endpoint, token), retry_policy(timeout), guarded=False, verify=trusted)
        return Heat(session, _plain_url(endpoint))
    try:
        region = signed_in_region(cloud or "", ask)
    except AccountError as error:
        raise HeatError(str(error)) from None
    auth, (verify_with, cert) = region.get_auth(), region.get_requests_verify_args()
    session = open_session(auth, retry_policy(timeout), guarded=False, verify=verify_with, cert=cert)
    with as_heat_errors():
        endpoint = region.get_endpoint(SERVICE) or getattr(auth, "endpoint", None) or ""
    if not endpoint and isinstance(auth, BaseIdentityPlugin):
        endpoint = _in_catalogue(session, region.get_region_name(SERVICE), region.get_interface(SERVICE))
    return Heat(session, _plain_url(endpoint))


@lru_cache(maxsize=128)
def _session_of(account: str, timeout: float) -> Session:
    return session_for(Account(**json.loads(account)), retry_policy(timeout))


class Access(Struct, frozen=True):
    """What a user gave the server: an account, or else Heat's own address and perhaps a token."""

    account: Account | None = None
    endpoint: str = ""
    token: str = ""

    __repr__ = object.__repr__  # It holds secrets.

    @classmethod
    def of_clouds_yaml(cls, content: str, entry: str = "") -> Self:
        try:
            entry, fields = choose_entry(content, entry)
            if entries(fields).get("auth_type") not in WITHOUT_KEYSTONE:
                return cls(read_account(content, entry)[1])
        except AccountError as error:
            raise HeatError(str(error)) from None
        auth = entries(fields.get("auth"))
        endpoint = fields.get(f"{SERVICE}_endpoint_override") or auth.get("endpoint")
        return cls(None, text(endpoint or fields.get("endpoint")), text(auth.get("token")))

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"account": self.account and asdict(self.account)}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        account = Account(**data["account"]) if data.get("account") else None
        return cls(account, data.get("endpoint", ""), data.get("token", ""))

    def connect(self, timeout: float = TIMEOUT, *, shared: bool = False) -> Heat:
        """This reads no file and no `OS_*` variable, and calls only the hosts that the operator allows.

        `shared` connections of one account use one token, for as long as that lasts.
        """
        if (account := self.account) is None:
            endpoint = _plain_url(self.endpoint)
            return Heat(open_session(_token(endpoint, self.token), retry_policy(timeout)), endpoint)
        opener = _session_of if shared else _session_of.__wrapped__
        session = opener(json.dumps(asdict(account), sort_keys=True), timeout)
        return Heat(session, _plain_url(_in_catalogue(session, account.region, account.interface)))
