from tests.cli.support import write
from tests.support import hot, resource


def test_explain_prints_where_a_value_came_from_and_what_lost(site, name, tmp_path):
    main = hot(
        {"v": resource("Value", value={"size": {"get_param": "size"}})},
        {"out": {"get_attr": ["v", "value", "size"]}},
        parameters={"size": {"type": "number", "default": 8}},
    )
    write(tmp_path, {"main.yaml": main, "env.yaml": "parameters:\n  size: 12\n"})
    site.call("deploy", name, "-t", tmp_path / "main.yaml", "-e", tmp_path / "env.yaml")
    lines = site.call("explain", name, "--value", "outputs.out").stdout.splitlines()
    assert lines[0].startswith("output out = 12")
    assert lines[-2:] == [
        "    overrides its default = 8   main.yaml:5",
        "set under parameters = 12   env.yaml:2",
    ]
    assert site.report("explain", name, "--value", "parameters.size")["sources"][0]["file"] == "env.yaml"
    wrong = site.call("explain", name, "--value", "outputs.nothing")
    assert (wrong.returncode, "has no output nothing" in wrong.stderr) == (2, True)
