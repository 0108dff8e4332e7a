from django.contrib.auth.models import User
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from orchweb.accounts.models import Token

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
