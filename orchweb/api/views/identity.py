"""As much of Keystone v3 as password clients, clouds.yaml and guests' agents need to sign in."""

from datetime import datetime, timedelta
from http import HTTPStatus

from django.contrib.auth import authenticate
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone
from rest_framework.request import Request
from rest_framework.response import Response

from orchweb.accounts import sign_ins
from orchweb.accounts.models import Membership, Token
from orchweb.api.authentication import guest_resource
from orchweb.api.errors import ApiError
from orchweb.api.openapi import documented
from orchweb.api.responses.links import link
from orchweb.api.serializers.identity import TokenRequest
from orchweb.api.views.base import BaseViewSet
from orchweb.engine import guest_routes
from orchweb.hot.values import Value
from orchweb.resources.software import REGION
from orchweb.stacks import guest_access

DOMAIN = {"id": "default", "name": "Default"}
LIFETIME = timedelta(hours=12)
TOKEN_NAME = "Password sign-in"
_INTERFACES = ("public", "internal", "admin")


def _refused() -> ApiError:
    """One answer for every mistake, so that it tells nothing of which users and projects exist."""
    message = "The credentials are wrong, or give no access to that project."
    return ApiError(message, HTTPStatus.UNAUTHORIZED)


def _keystone_time(moment: datetime) -> str:
    """Unlike Heat's times, Keystone's have microseconds."""
    return moment.isoformat().replace("+00:00", "Z")


def _in_our_domain(named: dict[str, Value]) -> bool:
    return all(value.lower() == DOMAIN["id"] for value in named.get("domain", {}).values())


def _in_scope(memberships: QuerySet[Membership], auth: dict[str, Value]) -> Membership:
    """With no scope, take the first project that the user joined."""
    project = auth.get("scope", {}).get("project", {})
    lookups = {f"project__{key}": project[key] for key in ("id", "name") if key in project}
    membership = memberships.filter(**lookups).select_related("user", "project").order_by("pk").first()
    if membership is None or not _in_our_domain(project):
        raise _refused()
    return membership


class IdentityViewSet(BaseViewSet):
    max_bytes = 64 * 1024

    def _version(self) -> dict[str, Value]:
        return {"id": "v3.14", "status": "stable", "links": [link("self", self.absolute("identity/v3/"))]}

    @documented(status=300)
    def versions(self, request: Request) -> Response:
        """List the versions of the identity API."""
        return Response({"versions": {"values": [self._version()]}}, HTTPStatus.MULTIPLE_CHOICES)

    @documented()
    def version_3(self, request: Request) -> Response:
        """Describe version 3."""
        return Response({"version": self._version()})

    @documented(status=201, body=TokenRequest)
    def sign_in(self, request: Request) -> Response:
        """Give a token, in the header X-Subject-Token, and the catalog."""
        auth = self.body(TokenRequest)["auth"]
        [method] = auth["identity"]["methods"]
        if method not in auth["identity"]:
            raise ApiError(f"The identity names the method {method}, but has nothing under that key.")
        user = auth["identity"]["password"]["user"] if method == "password" else {}
        if (user_id := user.get("id") or user.get("name", "")).startswith(guest_routes.GUEST_PREFIX):
            secret = guest_access.guest_token(user_id, user["password"])
            described = self._as_guest(user_id, secret, auth)
        else:
            token, secret = self._by_password(auth) if method == "password" else self._by_token(auth)
            described = self._described(token)
        body = {"token": described | {"methods": [method]}}
        return Response(body, HTTPStatus.CREATED, headers={"X-Subject-Token": secret})

    def _as_guest(self, user_id: str, secret: str, auth: dict[str, Value]) -> dict[str, Value]:
        """Nothing is stored, and failures are not counted.

        An agent signs in at every poll, even after its server is deleted, and its password cannot be guessed.
        """
        project, scope = guest_routes.GUEST_PROJECT, auth.get("scope", {}).get("project", {})
        if guest_resource(secret) is None or any(
            scope.get(key, project) != project for key in ("id", "name")
        ):
            raise _refused()
        return {
            "user": {"id": user_id, "name": user_id, "domain": DOMAIN},
            "project": {"id": project, "name": project, "domain": DOMAIN},
            "roles": [{"id": "guest", "name": "guest"}],
            "issued_at": _keystone_time(now := timezone.now()),
            "expires_at": _keystone_time(now + LIFETIME),
            "catalog": self._catalog(guest_routes.GUEST_API_PATH),
        }

    def _by_password(self, auth: dict[str, Value]) -> tuple[Token, str]:
        given = auth["identity"]["password"]["user"]
        name = given.get("name", "")
        if given.get("id", "").isdecimal():
            name = User.objects.filter(pk=int(given["id"])).values_list("username", flat=True).first() or ""
        user = authenticate(self.request, username=name, password=given["password"])
        if user is None or not _in_our_domain(given):
            raise _refused()
        membership = _in_scope(Membership.objects.filter(user_id=user.pk), auth)
        sign_ins.record_success(self.request, membership.user)
        membership.tokens.filter(name=TOKEN_NAME, expires_at__lte=timezone.now()).delete()
        return Token.objects.issue(membership, TOKEN_NAME, LIFETIME)

    def _by_token(self, auth: dict[str, Value]) -> tuple[Token, str]:
        """The same token comes back: it gains neither time nor another project."""
        if (token := Token.objects.valid(secret := auth["identity"]["token"]["id"])) is None:
            raise _refused()
        _in_scope(Membership.objects.filter(pk=token.membership_id), auth)
        return token, secret

    def _described(self, token: Token) -> dict[str, Value]:
        user, project, role = token.membership.user, token.membership.project, token.membership.role
        return {
            "user": {"id": str(user.pk), "name": user.username, "domain": DOMAIN},
            "project": {"id": project.pk, "name": project.name, "domain": DOMAIN},
            "roles": [{"id": role, "name": role}],
            "issued_at": _keystone_time(token.created_at),
            "expires_at": _keystone_time(token.expires_at),
            "catalog": self._catalog(f"v1/{project.pk}"),
        }

    def _catalog(self, heat_path: str) -> list[dict[str, Value]]:
        services = {
            "orchestration": ("heat", heat_path),
            "identity": ("keystone", guest_routes.IDENTITY_PATH),
        }
        return [
            {"id": name, "name": name, "type": service_type, "endpoints": self._endpoints(name, path)}
            for service_type, (name, path) in services.items()
        ]

    def _endpoints(self, name: str, path: str) -> list[dict[str, str]]:
        endpoint = {"region": REGION, "region_id": REGION, "url": self.absolute(path)}
        return [{"id": f"{name}-{interface}", "interface": interface} | endpoint for interface in _INTERFACES]
