import json
import os
import re
import shlex
import subprocess
from base64 import b64encode, urlsafe_b64encode
from string import ascii_uppercase
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orchweb.hot.secrets import Secrets
from orchweb.hot.values import MASK, Secret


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


AWKWARD = [
    "Tr0ub4dor$3horse",
    "hush 'a' \"b\" \\n`c`!",
    "hush\nline\ttab\x1b",
    "hüsh-é-🔑-x",
    "hush???>>>~~~",
]


@pytest.mark.parametrize("secret", AWKWARD)
@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
@pytest.mark.parametrize(
    "script",
    [
        "export -p | grep -A3 ' pw=' | head -n $(wc -l <<<\"$pw\")",
        'printf %q "$pw"',
        'echo "${pw@Q}"',
        'set -x; : "$pw"',
        'printf %q "$(printf %q "$pw")"',
    ],
)
def test_a_secret_is_masked_as_bash_quotes_it(secret, locale, script):
    environ = {"pw": secret, "LC_ALL": locale, "PATH": os.defpath}
    run = subprocess.run(["bash", "-c", script], env=environ, capture_output=True, text=True, check=True)
    shown = knowing(secret).mask(run.stdout + run.stderr)
    assert re.fullmatch(r"""(declare -x pw=|\+ : )?[$'"\\]*\*{6}['"\\]*\n?""", shown)


def wrapped(data, width=20, end="\n"):
    return end.join(re.findall(f".{{1,{width}}}", b64encode(data).decode()))


ENCODINGS = {
    "base64": lambda data: b64encode(data).decode(),
    "url-safe": lambda data: urlsafe_b64encode(data).decode().rstrip("="),
    "wrapped": wrapped,
    "wrapped and indented": lambda data: wrapped(data, 7, "\r\n    "),
    "wrapped, on a console": lambda data: wrapped(data, 7, "\r\n[  212.559621] os-collect-config[397]:   "),
    "wrapped, in JSON": lambda data: json.dumps(wrapped(data)),
    "hex": bytes.hex,
    "upper hex": lambda data: data.hex().upper(),
    "spaced hex": lambda data: data.hex(" "),
    "hex in C": lambda data: ", ".join(f"0x{byte:02X}" for byte in data),
}


@pytest.mark.parametrize("secret", [*AWKWARD, "Zq7x"])
@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("offset", range(3))
def test_nothing_that_is_shown_of_an_encoding_depends_on_the_secret(secret, encoding, offset):
    def shown(value):
        text = f"got: {ENCODINGS[encoding](b'user:x'[: 3 + offset] + value.encode() + b'@host.test')} (end)"
        return knowing(value).mask(text)

    assert shown(secret) == shown("G" * len(secret.encode()))
    assert re.fullmatch(r"got: .+\*{6}.+ \(end\)", shown(secret), re.DOTALL)


def test_a_secret_is_found_in_base64_within_base64_and_quoted_within_base64():
    secrets = knowing('hush"hush')
    assert secrets.holds_secret(b64encode(b"content: " + b64encode(b'pw=hush"hush')).decode())
    assert secrets.holds_secret(b64encode(json.dumps({"pw": 'hush"hush'}).encode()).decode())


def test_base64_that_is_wrapped_across_the_lines_of_a_file_is_masked_on_each():
    lines = ["data: |", *(f"  {line}" for line in wrapped(b"plover-anvil-tide-99").split()), "next: 1"]
    assert knowing("plover-anvil-tide-99").mask_lines("f", lines) == ["data: |", f"  {MASK}", MASK, "next: 1"]


def test_a_hex_dump_loses_the_secret_in_both_its_columns():
    dump = (
        "00000000: 7077 3d70 6c6f 7665 722d 616e 7669 6c2d  pw=plover-anvil-\n"
        "00000010: 7469 6465 0a                             tide.\n"
        "done"
    )
    assert knowing("plover-anvil-tide").mask(dump) == "00000000: 7077 3d******\ndone"


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("the pin is Zq7x9.", "the pin is ******."),
        ("pin=4821,'Zq7x9'", "pin=******,'******'"),
        ('"a\\nZq7x9"', '"a\\n******"'),
        ("\x1b[31mZq7x9\x1b[0m", "\x1b[31m******\x1b[0m"),
        ("aZq7x9 Zq7x9b 148210 abc", "aZq7x9 Zq7x9b 148210 abc"),
    ],
)
def test_a_secret_of_four_or_five_characters_is_masked_where_it_stands_as_a_word(text, shown):
    assert knowing("Zq7x9", 4821, "abc").mask(text) == shown


def test_a_hidden_boolean_garbles_nothing():
    assert knowing(True).mask_value(["True", True]) == ["True", True]


def test_a_secret_is_masked_as_a_key_and_as_a_number():
    value = {"for-marmot": [4821, 48210, 1.5, None], "marked": Secret(1)}
    assert knowing("marmot", 4821).mask_value(value) == {
        "for-******": [MASK, 48210, 1.5, None],
        "marked": MASK,
    }


@given(st.lists(st.text("ab\n%é", min_size=4, max_size=300), max_size=5), st.data())
def test_the_index_of_many_secrets_finds_each_whatever_its_length_and_alignment(values, data):
    text = "|".join(data.draw(st.permutations([*values, "ba", "aab"])))
    many = knowing(*values, *(f"other-{number}" for number in range(100)))
    assert not [value for value in values if len(value.strip()) >= 6 and value in many.mask(text)]


@given(st.lists(st.sampled_from([*"\\ux0D8U%+'&#;=\n é\ud800", "\\ud83d", "\\U0011", "&#0;", "hush"])))
def test_broken_escapes_are_no_error_and_hide_no_secret(pieces):
    assert "hushhush" not in knowing("hushhush").mask("".join(pieces))


@pytest.mark.parametrize("width", [60, 76, 10_000])
def test_a_reason_loses_its_payload_whether_or_not_the_secrets_in_it_are_known(width):
    payload = wrapped(b"pw=never-told " * 100, width)
    assert Secrets().mask_reason(f"Value: {payload}. It is too long") == (
        "Value: [payload left out]. It is too long"
    )


def printed(script, secret):
    environ = {"pw": secret, "LC_ALL": "C", "PATH": os.defpath}
    run = subprocess.run(["bash", "-c", script], env=environ, capture_output=True, text=True, check=True)
    return run.stdout + run.stderr


@pytest.mark.slow
@pytest.mark.parametrize("secret", [*AWKWARD, "Zq7x", "a  b c d"])
@pytest.mark.parametrize("before", ["", "x", "fifteen-letters"])
@pytest.mark.parametrize("dump", ["od", "od -x", "od -An -x", "od -t x4", "od -b", "od -c", "od -An -c"])
def test_nothing_that_is_shown_of_a_dump_depends_on_the_secret(secret, before, dump):
    def shown(value):
        script = f'printf "[dump] "; printf %s "{before}$pw and the rest of it" | {dump} -v; echo done'
        return knowing(value).mask(printed(script, value))

    assert shown(secret) == shown(ascii_uppercase[: len(secret.encode())])
    assert re.fullmatch(r"\[dump\] .*\*{6}.*\w.*\ndone\n", shown(secret), re.DOTALL)


def test_hexdump_s_own_layout_is_masked():
    dump = "0000000 6c70 766f 7265 612d 766e 6c69 000a     \n000000d\n"
    assert knowing("plover-anvil").mask(dump) == "0000000 ****** 000a     \n000000d\n"
    assert knowing("other-secret").mask(dump) == dump


@pytest.mark.parametrize("secret", ["two  spaces", "tab\there", " a$b \t c'd ", "one\ntwo\nsix"])
def test_a_secret_is_masked_as_an_unquoted_variable_gives_it(secret):
    shown = knowing(secret).mask(printed("set -x; echo $pw", secret))
    assert re.fullmatch(r"\*{6}\n\+ echo '?\*{6}'?\n", shown)
