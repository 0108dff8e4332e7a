from django.contrib.auth.models import User
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from orchweb.accounts.models import Token
from orchweb.api import queries
from orchweb.stacks import guest_access
from orchweb.stacks.models import Resource

TOKEN_HEADER = "X-Auth-Token"


class TokenAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, Token] | None:
        if not (secret := request.headers.get(TOKEN_HEADER)):
            return None
        if (token := Token.objects.valid(secret)) is None:
            raise AuthenticationFailed("The token is unknown, or has expired.")
        return token.membership.user, token

    def authenticate_header(self, request: Request) -> str:
        return "Keystone"


def guest_resource(token: str) -> Resource | None:
    """The resource that a guest's token is good for, until that is deleted."""
    if (resource_id := guest_access.token_resource(token)) is None:
        return None
    return queries.live_resources().defer(*Resource.VALUES).filter(pk=resource_id).first()
