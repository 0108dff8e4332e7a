import json
import shlex
from urllib.parse import quote

import pytest

from orchweb.hot.secrets import Secrets


def knowing(*values):
    secrets = Secrets()
    secrets.add(list(values))
    return secrets


@pytest.mark.parametrize("spell", [str, json.dumps, repr, lambda text: quote(text, safe="")])
def test_a_secret_is_masked_however_it_is_quoted(spell):
    secret = 'hush/\\ "é" hush'
    assert "hush" not in knowing(secret).mask(f"with {spell(secret)}")


def test_a_secret_is_masked_as_a_traced_shell_prints_it():
    traced = "+ login 'hush'\\''hush'"
    assert shlex.split(traced)[2] == "hush'hush"
    assert knowing("hush'hush").mask(traced) == "+ login '******'"


def test_overlapping_secrets_leave_no_part_of_either():
    assert knowing("abcdefgh", "efghijkl").mask("<abcdefghijkl> abcdefgh") == "<******> ******"


def test_many_secrets_are_found_as_few_are_and_so_is_one_learnt_later():
    secrets = knowing(*(f"secret-{n:04}" for n in range(500)))
    assert secrets.mask("a secret-0499, secret-0500") == "a ******, secret-0500"
    secrets.add("secret-0500")
    assert (secrets.mask("secret-0500!"), secrets.holds_secret("no secret-")) == ("******!", False)


def test_a_name_that_holds_a_secret_stays_a_name():
    assert knowing("password").mask_value({"a": {"db_password": "password"}}) == {
        "a": {"db_password": "******"}
    }
