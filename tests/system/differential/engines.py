"""Puts cases to orchweb and to Heat."""

import json
import time
import uuid
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener
from urllib.request import Request as HttpRequest

from orchweb.engine.blueprint.model import Blueprint
from orchweb.engine.plan.validate import validate
from orchweb.hot.values import is_known, reveal
from tests.system.differential.cases import BROKEN, CRASHED, REFUSED, UNKNOWN, Request, value

PATIENCE = 300


def ask_orchweb(case):
    """The answer, and the reason for it."""
    request = Request.of([case])
    files = {"main.yaml": json.dumps(request.template), **request.files}
    result = validate(Blueprint(files, "main.yaml", parameters=request.given), deploying=True)
    if errors := [diagnostic for diagnostic in result.diagnostics if diagnostic.is_error]:
        return REFUSED, errors[0].message
    output = result.root.outputs[case.name]
    if output.errors:
        return BROKEN, output.errors[0].message
    return (value(reveal(output.value)), "") if is_known(output.value) else (UNKNOWN, repr(output.value))


class Heat:
    def __init__(self, url):
        self._url, self._opener = url, build_opener(ProxyHandler({}))

    def ask(self, cases):
        """Answers and reasons by name. Cases share a stack, which is halved until no case spoils another."""
        answer, detail = self._deploy(Request.of(cases))
        if answer is None:
            return detail
        if len(cases) == 1:
            return {cases[0].name: (answer, detail)}
        return self.ask(cases[: len(cases) // 2]) | self.ask(cases[len(cases) // 2 :])

    def _deploy(self, request):
        """Either None and the outputs, or the answer for the whole stack and its reason."""
        name = f"differential-{uuid.uuid4().hex}"
        body = {"template": request.template, "parameters": request.given, "files": request.files}
        try:
            path = (
                f"/stacks/{name}/{self._call('POST', '/stacks', body | {'stack_name': name})['stack']['id']}"
            )
            try:
                return self._outputs(path)
            finally:
                self._call("DELETE", path)
        except HTTPError as error:
            if error.code not in (400, 500):
                raise
            return REFUSED if error.code == 400 else CRASHED, json.load(error)["error"].get("message", "")

    def _outputs(self, path):
        deadline = time.monotonic() + PATIENCE
        while (stack := self._stack(f"{path}?resolve_outputs=false"))["stack_status"].endswith("IN_PROGRESS"):
            if time.monotonic() > deadline:
                raise TimeoutError(f"Heat did not finish {path}.")
            time.sleep(0.2)
        if stack["stack_status"] != "CREATE_COMPLETE":
            return REFUSED, stack["stack_status_reason"]
        return None, {
            output["output_key"]: (
                (BROKEN, output["output_error"])
                if "output_error" in output
                else (value(output["output_value"]), "")
            )
            for output in self._stack(path)["outputs"]
        }

    def _stack(self, path):
        return self._call("GET", path)["stack"]

    def _call(self, method, path, body=None):
        headers = {"Content-Type": "application/json", "Accept": "application/json", "X-Auth-User": "admin"}
        request = HttpRequest(self._url + path, body and json.dumps(body).encode(), headers, method=method)
        with self._opener.open(request, timeout=PATIENCE) as response:
            return json.loads(response.read() or "null")
