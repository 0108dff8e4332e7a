"""A project with one of everything, and secrets planted in it."""

from uuid import uuid4

import yaml
from django.apps import apps
from django.contrib.contenttypes.models import ContentType
from django.db import transaction

from orchweb.accounts.models import Project, Token
from orchweb.heat.inspection.reading import Reading
from orchweb.hot.values import MASK, reveal
from orchweb.inspections import operations as inspections
from orchweb.stacks import guest_access, operations
from orchweb.stacks.models import CloudAccount, Stack
from orchweb.web.editing.drafts import Workspace
from orchweb.web.models import PendingInspection
from orchweb.webhooks import outcomes
from tests.support import Stacks, hot, resource

PLANTED = "planted"
_WAYS = ("old", "new", "env", "default", "nested", "cloud", "draft", "foreign", "webhook")
SECRETS = {way: f"{PLANTED}-{way}-{uuid4().hex[:8]}" for way in _WAYS}

_PASSWORD = {"get_param": "password"}
_HIDDEN = {"type": "string", "hidden": True}
_NODE = hot(
    {
        "echo": resource("Value", value=_PASSWORD),
        "box": resource(
            "OS::Nova::Server", image="debian", flavor="m1.tiny", user_data_format="SOFTWARE_CONFIG"
        ),
        "script": resource("SoftwareConfig", group="script", config='echo "$a"; echo "with $a" >&2; exit 1'),
        "job": resource(
            "SoftwareDeployment",
            server={"get_resource": "box"},
            config={"get_resource": "script"},
            input_values={"a": _PASSWORD},
        ),
    },
    {"said": {"get_attr": ["job", "deploy_stderr"]}},
    parameters={"password": _HIDDEN, "pin": _HIDDEN},
)
_RESOURCES = {
    "echo": resource("Value", value={"list_join": ["@", [_PASSWORD, {"get_param": "key"}]]})
    | {"metadata": {"spare": {"get_param": "spare"}}},
    "handle": resource("WaitConditionHandle"),
}
_FAILING = {"node": resource("node.yaml", password=_PASSWORD, pin=SECRETS["nested"])}


def _blueprint(resources, password):
    parameters = {"password": _HIDDEN, "key": _HIDDEN, "spare": _HIDDEN | {"default": SECRETS["default"]}}
    outputs = {"url": {"get_attr": ["echo", "value"]}, "broken": {"get_param": ["password", 1, "x"]}}
    return {
        "main": hot(resources, outputs, parameters=parameters, description="Ours alone"),
        "files": {"node.yaml": _NODE},
        "env": {"parameters": {"key": SECRETS["env"]}},
        "parameters": {"password": password},
    }


def reading():
    """What another Heat would say of a stack whose failure quotes a hidden parameter."""
    name, stack_id, origin = "theirs", str(uuid4()), "http://127.0.0.1:1/v1/admin"
    reason, when = f"Error: resources.echo: {SECRETS['foreign']} was refused", "2026-01-01T00:00:00Z"
    echo = {
        "id": str(uuid4()),
        "resource_name": "echo",
        "resource_type": "OS::Heat::Value",
        "resource_status": "CREATE_FAILED",
        "resource_status_reason": reason,
        "creation_time": when,
        "attributes": {"value": SECRETS["foreign"]},
        "links": [{"rel": "stack", "href": f"{origin}/stacks/{name}/{stack_id}"}],
    }
    status = {"stack_status": "CREATE_FAILED", "stack_status_reason": f"Resource CREATE failed: {reason}"}
    main = hot({"echo": resource("Value", value=_PASSWORD)}, parameters={"password": _HIDDEN})
    return Reading(
        origin,
        {"id": stack_id, "stack_name": name, "creation_time": when, "parameters": {"password": MASK}}
        | status,
        yaml.safe_load(main),
        environment={"parameters": {"password": SECRETS["foreign"]}},
        resources=[echo],
        events=[echo],
    )


class World:
    """Its stack was created, snapshotted, and then updated to a new password and a script that fails.

    Its owner has a draft of a further change, and a copy of a stack in another Heat.
    """

    def __init__(self, owner):
        self.owner, stacks = owner, Stacks(owner)
        self.stack = stacks.create(**_blueprint(_RESOURCES, SECRETS["old"]))
        self.snapshot = operations.snapshot(owner, self.stack)
        stacks.update(stacks.wait(self.stack), **_blueprint(_RESOURCES | _FAILING, SECRETS["new"]))
        self.copy = inspections.save(owner, reading())
        self.inspection = PendingInspection.objects.create(
            member=owner, fields={"stack": "Ours alone"}, due_at=None, errors={"stack": ["Refused."]}
        )
        Workspace.change(
            owner, self.stack, lambda draft: draft.set_parameters({"password": SECRETS["draft"]})
        )
        self.token = Token.objects.issue(owner, f"token-{uuid4().hex[:8]}")[0]
        self.cloud = CloudAccount.objects.create(
            project=owner.project,
            name=f"cloud-{uuid4().hex[:8]}",
            auth_url="http://127.0.0.1:1/v3",
            credentials={"auth_url": "http://127.0.0.1:1/v3", "sign_in": {"password": SECRETS["cloud"]}},
        )
        self.webhook = owner.project.webhooks.create(
            name=f"webhook-{uuid4().hex[:8]}",
            url=f"https://not-allowed.invalid/{SECRETS['webhook']}",
            secret=SECRETS["webhook"],
        )
        with transaction.atomic():
            outcomes.notify(self.stack.operation)
            self.webhook.deliveries.update(status="failed", due_at=None)
        self.ids = self._ids(stacks)

    def _ids(self, stacks):
        """The values of routes' parameters. See `Route.values`."""
        stack, deployment = self.stack, self.stack.deployments.get()
        return {
            "project": self.owner.project_id,
            "member_id": self.owner.pk,
            "token_id": self.token.pk,
            "webhook_id": self.webhook.pk,
            "clouds/name": self.cloud.name,
            "stack_id": stack.pk,
            "inspections/stack_id": self.copy.pk,
            "inspection_id": self.inspection.pk,
            "stack_name": stack.name,
            "name": stack.name,
            "rest": "events",
            "resources/name": "handle",
            "key": "url",
            "event_id": stack.events.filter(name="handle")[0].uuid,
            "operation_id": stack.operations.first().pk,
            "snapshot_id": self.snapshot.pk,
            "config_id": deployment.config_id,
            "deployment_id": deployment.pk,
            "server_id": deployment.server_id,
            "credential": guest_access.signal_url(stacks.resource(stack, "handle").pk).rpartition("/")[2],
            "resource_types/name": "OS::Heat::Value",
            "template_versions/name": "heat_template_version.2021-04-16",
            "examples/name": "monitoring",
            "secret": "no-such-link",
            "app_label": "stacks",
            "content_type_id": ContentType.objects.get_for_model(Stack).pk,
            "object_id": stack.pk,
            "user/id": self.owner.user_id,
        } | {f"{model._meta.model_name}/object_id": self._sample(model) for model in apps.get_models()}

    def guest(self, address):
        """The values of a guest route's parameters for a resource, and that resource's token."""
        row = Stacks(self.owner).resource(self.stack, address)
        access = reveal(guest_access.poll_access(row.pk))
        ids = {"stack_name": row.stack.name, "stack_id": row.stack_id, "resources/name": row.name}
        return ids, guest_access.guest_token(access["user_id"], access["password"])

    def _sample(self, model):
        row = self.rows(model)
        return (row if row is not None else model.objects).values_list("pk", flat=True).last() or 0

    def rows(self, model):
        """This project's rows of a model, or None if the model belongs to no project."""
        ways = ("project", "root__project", "stack__project", "membership__project", "memberships__project")
        ways += ("webhook__project",)
        if model is Project:
            return Project.objects.filter(pk=self.owner.project_id)
        names = {field.name for field in model._meta.get_fields()}
        way = next((way for way in ways if way.partition("__")[0] in names), None)
        return model.objects.filter(**{way: self.owner.project}) if way else None

    @property
    def private(self):
        """Words that only this project's members should get to read."""
        owner = self.owner
        names = (
            owner.project,
            owner.project_id,
            owner.user,
            self.stack,
            self.stack.pk,
            self.token,
            self.cloud,
            self.webhook,
        )
        return [*map(str, names), "Ours alone", PLANTED]
