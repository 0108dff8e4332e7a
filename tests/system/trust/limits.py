"""`make limits`: goes past each limit, through the command and through a server, both under a memory cap.

It fails if one is not refused by name, as it is not once the cap is hit. Times are printed, and not judged.
"""

import json
import os
import re
import resource
import socket
import sys
import tempfile
import time
from pathlib import Path

from msgspec.structs import fields

from orchweb.hot.limits import MIB, Limits, variable
from tests.cli.support import Site
from tests.support import PATIENCE, hot
from tests.support import resource as define

CAP = 512 * MIB
SHORTENED = {"ORCHWEB_MAX_FETCH_SECONDS": "2", "ORCHWEB_MAX_VALIDATION_SECONDS": "8"}
"""Otherwise this would only wait for them."""
HEAD = "heat_template_version: 2021-04-16\n"


def output(value):
    return f"{HEAD}outputs:\n  o:\n    value: {value}\n"


def group(count, member):
    return define("ResourceGroup", count=count, resource_def=member)


def matching(pattern):
    constraints = [{"allowed_pattern": pattern}]
    return hot(parameters={"p": {"type": "string", "default": f"{'a' * 90}b", "constraints": constraints}})


def query(expression):
    return {"yaql": {"expression": expression, "data": 0}}


def cases(silent_url):
    """What is tried, with the limit or the words that must refuse it, and its files."""
    aliases = ", ".join(f"&a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 40))
    parts = {f"{n}.txt": str(n) * 4_000_000 for n in range(9)}
    nothing = define("None")
    longer = {"list_join": ["", [{"get_param": "p"}, "x"]]}
    growing = {f"r{n}": define("main.yaml", p=longer) for n in range(20)}
    product = {"template": "x", "for_each": {f"k{n}": ["a", "b"] for n in range(500)}}
    splice = {"template": "x" * 100_000, "params": {"x": "y" * 100_000}}
    slow = {f"r{n}": define("Value", value=query(f"range({n}, 20000).sum()")) for n in range(2_000)}
    by_variable = {
        "A 5 MB template": ("file_bytes", output("x" * 5_000_000)),
        "36 MB of files": ("bundle_bytes", hot(outputs={name: {"get_file": name} for name in parts}), parts),
        "A million open brackets": ("yaml_depth", output("[" * 1_000_000)),
        "Aliases of aliases, 40 deep": ("expanded_bytes", output(f"[&a0 [x], {aliases}]")),
        "A list of two million zeros": ("expanded_bytes", output(f"[{'0,' * 2_000_000}0]")),
        "A template that holds itself 20 times": (
            "nesting_depth",
            hot(growing, parameters={"p": {"type": "string", "default": "x"}}),
        ),
        "A group of a trillion": ("resources", hot({"g": group(10**12, nothing)})),
        "Groups of 300, three deep": ("resources", hot({"g": group(300, group(300, group(300, nothing)))})),
        "A `repeat` over 500 lists": ("value_bytes", hot(outputs={"o": {"repeat": product}})),
        "A `str_replace` of 10 GB": ("value_bytes", hot(outputs={"o": {"str_replace": splice}})),
        "A `yaql` text of 10 GB": ("value_bytes", hot(outputs={"o": query("'x' * 10000000000")})),
        "An endless `yaql` query": (
            "yaql_seconds",
            hot(outputs={"o": query("range(99999).select(range(99999).sum()).sum()")}),
        ),
        "A pattern that backtracks": ("pattern_seconds", matching("(a|aa)+$")),
        "2,000 slow queries": ("validation_seconds", hot(slow)),
    }
    found = {name: (variable(limit), *rest) for name, (limit, *rest) in by_variable.items()}
    assert {limit for limit, *_ in by_variable.values()} | {"fetch_seconds"} == {
        limit.name for limit in fields(Limits)
    }
    return found | {
        "A URL that never answers": ("missing-file", hot({"r": define(f"{silent_url}/slow.yaml")})),
        "A pattern of a billion items": ("too many to match", matching("((a{1000}){1000}){1000}")),
    }


def timed(expected, attempt, *arguments):
    began = time.monotonic()
    answer = attempt(*arguments)
    assert expected in answer, f"Expected {expected}, and got: {answer[:2000]}"
    return f"{time.monotonic() - began:.2f} s"


def by_command(site, files):
    for name, text in files.items():
        (site.folder / name).write_text(text)
    return site.run("validate", "-t", "main.yaml", "--format", "json").stdout


def by_server(site, body):
    response = site.api("POST", "/validate", data=body, timeout=PATIENCE)
    assert response.status_code < 500, response.text
    return response.text


def main():
    # Every process below inherits it. Unlike RLIMIT_AS, it leaves out what threads reserve and never touch.
    resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP))
    for name in [name for name in os.environ if name.startswith(("ORCHWEB_", "OS_"))]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as scratch, socket.create_server(("127.0.0.1", 0)) as silent:
        host = f"127.0.0.1:{silent.getsockname()[1]}"
        site = Site(Path(scratch), embedded=True, ORCHWEB_TEMPLATE_HOSTS=host, no_proxy="*", **SHORTENED)
        with site.serving() as server:
            print("| Input | Refused by | Command | Server |\n| --- | --- | --- | --- |")
            for name, (expected, main, *others) in cases(f"http://{host}").items():
                files = {"main.yaml": main, **(others[0] if others else {})}
                body = json.dumps({"template": main, "template_name": "main.yaml", "files": dict(*others)})
                times = timed(expected, by_command, site, files), timed(expected, by_server, site, body)
                print(f"| {name} | `{expected}` | {' | '.join(times)} |", flush=True)
            for name, (expected, body) in BODIES.items():
                print(f"| {name} | `{expected}` | | {timed(expected, by_server, site, body())} |", flush=True)
            assert site.api("GET", "/stacks").ok
            peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text())[1]
            print(
                f"\nThe server's memory peaked at {int(peak) // 1024} MiB, under a cap of {CAP // MIB} MiB."
            )


BODIES = {
    "A request of 100 MB": ("RequestLimitExceeded", lambda: b" " * 100_000_000),
    "A request a million levels deep": ("nested more than", lambda: b"[" * 1_000_000),
    "A request of 20 million empty maps": (
        "RequestLimitExceeded",
        lambda: b"[" + b"{}," * 20_000_000 + b"0]",
    ),
}

if __name__ == "__main__":
    sys.exit(main())
