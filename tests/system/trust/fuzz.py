"""`make fuzz`: schemathesis sends what the OpenAPI document describes, and worse. Any 5xx fails it.

The server runs in this process, on loopback and a scratch database, and may open no connection.
Arguments are passed on to `schemathesis run`.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import threading
from collections import defaultdict
from pathlib import Path

import django

OPTIONS = ["--checks=not_a_server_error", "--phases=coverage,fuzzing", "--max-examples=6"]
OPTIONS += [
    "--suppress-health-check=all",
    "--warnings=off",
    "--generation-database=none",
    "--max-redirects=0",
]


def main():
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    from django.core.management import call_command
    from django.core.wsgi import get_wsgi_application
    from waitress import create_server

    from orchweb.accounts.models import Token
    from orchweb.stacks.workers.worker import EmbeddedWorker
    from tests.support import new_member

    call_command("migrate", verbosity=0)
    (worker := EmbeddedWorker()).start(alone=True)
    owner, statuses = new_member(role="admin"), defaultdict(list)
    operations = ids_by_operation(owner)
    watch(statuses, operations)
    server = create_server(get_wsgi_application(), host="127.0.0.1", port=0)
    threading.Thread(target=server.run, daemon=True).start()
    calls = forbid_connections()

    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "ids.json").write_text(json.dumps(operations, default=str))
        command = [Path(sys.executable).with_name("schemathesis"), "run", *OPTIONS, *sys.argv[1:]]
        command += [f"--header=X-Auth-Token:{Token.objects.issue(owner, 'fuzz')[1]}"]
        command += [f"http://127.0.0.1:{server.effective_port}/api/openapi.json"]
        hooks = {"SCHEMATHESIS_HOOKS": str(Path(__file__).with_name("fuzz_hooks.py")), "no_proxy": "*"}
        failed = subprocess.run(command, cwd=scratch, env=os.environ | hooks, check=False).returncode
    worker.stop()

    answers = [status for found in statuses.values() for status in found]
    unreached = [name for name in operations if name in statuses and set(statuses[name]) <= {401, 404, 405}]
    succeeded = sum(min(found) < 400 for found in statuses.values())
    print(f"{len(answers):,} requests to {len(statuses)} operations, of which {succeeded} also succeeded.")
    faults = {"Never got past 404": unreached, "Tried to connect": calls}
    faults["Answered 5xx"] = [name for name, found in statuses.items() if max(found) >= 500]
    for fault, culprits in faults.items():
        print(f"{fault}: {culprits or 'none'}")
    return failed or any(faults.values())


def ids_by_operation(owner):
    """Reads share a world. Each change has its own, so that in any order it finds what it is aimed at."""
    from tests.system.trust.routes import all_routes
    from tests.system.trust.world import World, reading

    worlds, operations = defaultdict(lambda: World(owner)), {}
    for route in all_routes():
        for method in getattr(route.view, "actions", ()):
            name = f"{method.upper()} {str(route).replace('<', '{').replace('>', '}')}"
            world = worlds["reads" if method == "get" else name]
            operations[name] = {"path": route.values(world.ids), "config_id": world.ids["config_id"]}
            if route.form.startswith("guest/"):
                ids, token = world.guest("node.box" if route.form.endswith("/metadata") else "handle")
                operations[name] |= {"path": route.values(ids), "token": token}
            if route.form.endswith("/inspections"):
                operations[name]["reading"] = reading().to_json()
    return operations


def watch(statuses, operations):
    """Note the status of each answer, by the operation that was asked for."""
    from rest_framework.viewsets import ViewSet

    finalize = ViewSet.finalize_response

    def noting(view, request, response, *args, **kwargs):
        path = re.sub(r"<\w+:(\w+)>", r"{\1}", request.resolver_match.route)
        if (name := f"{request.method} /{path}") in operations:
            statuses[name].append(response.status_code)
        return finalize(view, request, response, *args, **kwargs)

    ViewSet.finalize_response = noting


def forbid_connections():
    """No host is allowed, so a guard that works never gets as far as this."""
    calls = []

    def refuse(event, arguments):
        if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"):
            calls.append(str(arguments))
            raise PermissionError("The server under test may call no host.")

    sys.addaudithook(refuse)
    return calls


if __name__ == "__main__":
    sys.exit(main())
