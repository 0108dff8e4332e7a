import json

import pytest

from tests.hot.support import check, codes, output

OPEN = "parameters: {open: {type: string}}\n"


def replacing(text, *keys, function="str_replace"):
    return json.dumps({function: {"template": text, "params": {key: {"get_param": "open"} for key in keys}}})


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("connect __broker_host__", "__broker_host___"),
        ("connect $broker_host", "$broker_hots"),
        ("connect $BROKER", "$broker"),
        ("connect ${broker}", "$broker"),
        ("connect %broker-host%", "%broker_host%"),
        ("connect BROKER_HOST", "BROKER_HOSTS"),
    ],
)
def test_a_key_that_nearly_matches_is_found_while_its_value_is_unknown(text, key):
    [found] = check(OPEN + output(replacing(text, key)))
    assert (found.code, found.arguments["word"]) == ("unmatched-key", text.split()[1])


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("connect $broker", ["$broker", "$database"]),
        ("connect $broker", ["$broker", "$brokers"]),
        ("ping $node2", ["$node1"]),
        ("brokers=a; echo $brokers", ["$broker_s"]),
        (". /etc/settings\necho ${KEY}", ["$KEY"]),
        ("the names", ["name_s"]),
        ("write ca_cert", ["$CA_CERT"]),
    ],
)
def test_a_key_that_is_merely_unused_draws_nothing(text, keys):
    assert codes(OPEN + output(replacing(text, *keys))) == []


@pytest.mark.parametrize(
    ("text", "key", "word"),
    [
        ("ping HOST; echo $HOSTNAME", "HOST", "HOSTNAME"),
        ("echo ${HOSTNAME}", "HOST", "HOSTNAME"),
        ("export P=port", "port", "export"),
        ("DB_HOST=HOST", "HOST", "DB_HOST"),
        ("echo $user $username", "$user", "$username"),
        ("db_file=/tmp/$db; cat $db_file", "$db", "$db_file"),
    ],
)
def test_a_key_that_takes_part_of_a_word_is_found(text, key, word):
    [found] = check(OPEN + output(replacing(text, key)))
    assert (found.code, found.arguments["word"]) == ("key-in-word", word)


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("ping HOST; echo HOSTNAME", ["HOST", "HOSTNAME"]),
        ("$prefix $prefix_net", ["$prefix"]),
        ("nodeINDEX INDEX", ["INDEX"]),
        ("vmindex", ["index"]),
        ("lvcreate -L SIZEG # SIZE", ["SIZE"]),
        (r"printf 'name\nname'", ["name"]),
        ("a%x%b %x%", ["%x%"]),
    ],
)
def test_a_key_that_is_meant_to_build_a_word_draws_nothing(text, keys):
    assert codes(OPEN + output(replacing(text, *keys))) == []


def test_a_strict_replacement_says_itself_that_a_key_is_unused():
    call = "{str_replace_strict: {template: $broker, params: {$brokr: a}}}"
    assert codes(output(call)) == ["bad-argument"]


def test_a_hidden_template_is_not_quoted():
    declared = (
        "parameters: {open: {type: string}, text: {type: string, hidden: true, default: HOST $HOSTNAME}}\n"
    )
    assert codes(declared + output(replacing({"get_param": "text"}, "HOST"))) == []
