"""A client of the API, and templates that several tests share."""

import json
from uuid import uuid4

from rest_framework.test import APIClient

from orchweb.accounts.models import Token
from orchweb.stacks.models import Stack
from tests.support import Stacks, hot, resource


class Api:
    """Paths are under the project's endpoint, unless they are whole URLs."""

    def __init__(self, member):
        self.member, self.token = member, Token.objects.issue(member, "test")[1]
        self.endpoint = f"http://testserver/v1/{member.project_id}"
        self.client = APIClient(headers={"X-Auth-Token": self.token})

    def send(self, method, path, body=None, **query):
        """A body of bytes goes as it is."""
        data = body if isinstance(body, bytes) else b"" if body is None else json.dumps(body)
        url = path if path.startswith("http") else self.endpoint + path
        return self.client.generic(method, url, data, "application/json", query_params=query or None)

    def call(self, method, path, body=None, *, expect=200, **query):
        response = self.send(method, path, body, **query)
        assert response.status_code == expect, response.content
        return response.json() if response.content else None

    def get(self, path, **query):
        return self.call("GET", path, **query)

    def refused(self, method, path, body=None, *, expect=400, **query):
        """The message of a refusal, which must have Heat's shape."""
        answer = self.call(method, path, body, expect=expect, **query)
        assert answer.keys() == {"code", "title", "explanation", "error", "diagnostics"}
        assert (answer["code"], answer["error"].keys()) == (expect, {"type", "message", "traceback"})
        assert answer["diagnostics"]
        return answer["error"]["message"]

    def start(self, template, **fields):
        """Return the new stack's URL."""
        body = {"stack_name": f"stack-{uuid4().hex[:8]}", "template": template} | fields
        return self.call("POST", "/stacks", body, expect=201)["stack"]["links"][0]["href"]

    def create(self, template, **fields):
        return self.wait(self.start(template, **fields))

    def change(self, method, stack, path="", body=None, *, expect=202):
        """Start an operation, and return the stack as it is afterwards."""
        self.call(method, stack + path, body, expect=expect)
        return self.show(self.wait(stack))

    def wait(self, stack):
        Stacks(self.member).wait(row_of(stack))
        return stack

    def show(self, stack):
        return self.get(stack)["stack"]

    def outputs(self, stack):
        return {output["output_key"]: output["output_value"] for output in self.show(stack)["outputs"]}

    def resources(self, stack, **query):
        return {
            found["resource_name"]: found for found in self.get(f"{stack}/resources", **query)["resources"]
        }


def row_of(stack):
    return Stack.objects.get(pk=stack.rpartition("/")[2])


def links(item):
    return {link["rel"]: link["href"] for link in item["links"]}


def value(of):
    return resource("Value", value=of)


def group(count, kind, **properties):
    return resource("ResourceGroup", count=count, resource_def={"type": kind, "properties": properties})


def text(default=None, **more):
    """The declaration of a parameter."""
    return {"type": "string"} | ({} if default is None else {"default": default}) | more


ECHO = hot(
    {"echo": value({"get_param": "word"})},
    {"said": {"get_attr": ["echo", "value"]}},
    parameters={"word": text("hi")},
)
FAILING = hot({"fine": value(1), "broken": resource("TestResource", "fine", fail=True)})
AWAITING = hot(
    {
        "config": resource("SoftwareConfig", group="script", config="install"),
        "install": resource("SoftwareDeployment", config={"get_resource": "config"}, server="elsewhere"),
    },
    {"stderr": {"get_attr": ["install", "deploy_stderr"]}},
)
"""Its server is not ours, so it waits for whatever signal a test sends."""
SCRIPT_FAILURE = {"deploy_status_code": 3, "deploy_stdout": "", "deploy_stderr": "no space left\n"}
