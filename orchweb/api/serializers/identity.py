"""Keystone's request for a token."""

from rest_framework import serializers

from orchweb.api.serializers.fields import Body, Several, Text


class NamedSerializer(Body):
    id = Text(max_length=255)
    name = Text(max_length=255)


class InDomain(NamedSerializer):
    domain = NamedSerializer(required=False)


class Credentials(InDomain):
    password = Text(required=True, max_length=4096)


class PasswordMethod(Body):
    user = Credentials()


class TokenMethod(Body):
    id = Text(required=True)


class Methods(Body):
    methods = Several(
        serializers.ChoiceField(["password", "token"]), required=True, min_length=1, max_length=1
    )
    password = PasswordMethod(required=False)
    token = TokenMethod(required=False)


class ScopeSerializer(Body):
    project = InDomain()


class Auth(Body):
    identity = Methods()
    scope = ScopeSerializer(required=False)


class TokenRequest(Body):
    auth = Auth()
