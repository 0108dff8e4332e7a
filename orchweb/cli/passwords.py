"""Asks for the password that a cloud's settings leave out."""

import click

from orchweb.cli.errors import CannotRunError
from orchweb.cli.terminal import can_ask, plain


def ask_password(owner: str) -> str:
    if not can_ask():
        raise CannotRunError(
            f"The password of {owner} is missing, and there is no terminal to ask at. "
            "Set OS_PASSWORD, or put it in clouds.yaml or secure.yaml."
        )
    return str(click.prompt(plain(f"Password of {owner}"), hide_input=True, err=True))
