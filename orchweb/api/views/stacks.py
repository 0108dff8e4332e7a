"""Listing, creating, showing, changing and deleting stacks."""

from collections.abc import Callable
from functools import partial
from http import HTTPStatus
from typing import Any
from urllib.parse import quote

from django.db.models import prefetch_related_objects
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from orchweb.api import blueprints, queries
from orchweb.api.errors import ApiError, not_found
from orchweb.api.masking import Masker
from orchweb.api.openapi import documented
from orchweb.api.paging import page
from orchweb.api.responses import previews, validation
from orchweb.api.responses.links import link
from orchweb.api.responses.stacks import (
    StackDetail,
    StackIdentity,
    StackSummary,
    stack_detail,
    stack_identity,
    stack_summary,
)
from orchweb.api.serializers.query_strings import (
    ConfirmedQuery,
    GiveUpQuery,
    NestedQuery,
    StackQuery,
    StacksQuery,
    ValidateQuery,
)
from orchweb.api.serializers.stacks import CreateFields, StackFields, UpdateFields, options_in
from orchweb.api.views.base import ProjectScoped, StackScoped
from orchweb.engine.blueprint.model import Blueprint
from orchweb.stacks import operations

_SORT_KEYS = {
    "creation_time": "created_at",
    "updated_time": "updated_at",
    "stack_name": "name",
    "stack_status": "status",
}
_ACTIONS: dict[str, Callable[..., None]] = {
    "suspend": operations.suspend,
    "resume": operations.resume,
    "check": operations.check,
    "cancel_update": partial(operations.cancel, rollback=True),
    "cancel_without_rollback": partial(operations.cancel, rollback=False),
}


class StacksViewSet(ProjectScoped):
    for_readers = ("preview", "validate")

    @documented(StackSummary, under="stacks", many=True, query=StacksQuery)
    def index(self, request: Request, **url: str) -> Response:
        """List stacks."""
        query = self.query(StacksQuery)
        matching = queries.matching_stacks(self.stacks, query)
        stacks = list(page(matching.defer("parameters"), query, among=self.stacks, keys=_SORT_KEYS))
        body: dict[str, Any] = {"stacks": [stack_summary(stack, self.urls) for stack in stacks]}
        if stacks and len(stacks) == query.get("limit"):
            further = replace_query_param(request.build_absolute_uri(), "marker", str(stacks[-1].pk))
            body["links"] = [link("next", further)]
        return Response(body | ({"count": matching.count()} if query.get("with_count") else {}))

    @documented(StackDetail, under="stacks", many=True, query=StacksQuery)
    def index_in_full(self, request: Request, **url: str) -> Response:
        """List stacks with their parameters and outputs."""
        query = self.query(StacksQuery)
        matching = queries.matching_stacks(self.stacks, query)
        stacks = list(page(matching, query, among=self.stacks, keys=_SORT_KEYS))
        prefetch_related_objects(stacks, "outputs")
        maskers = Masker.for_roots(self.actor, (stack.root_id for stack in stacks))
        shown = [
            stack_detail(stack, stack.outputs.all(), self.urls, maskers[stack.root_id]) for stack in stacks
        ]
        return Response({"stacks": shown})

    @documented(StackIdentity, under="stack", status=201, body=CreateFields)
    def create(self, request: Request, **url: str) -> Response:
        """Create a stack, or adopt one."""
        fields = self.body(CreateFields)
        name, adopt = fields["stack_name"], fields.get("adopt_stack_data")
        blueprint, options = blueprints.for_create(fields), options_in(fields)
        stack = operations.create(self.actor, name, blueprint, options, adopt=adopt)
        location = {"Location": self.urls.stack(stack.name, stack.pk)}
        return Response({"stack": stack_identity(stack, self.urls)}, HTTPStatus.CREATED, headers=location)

    @documented(body=CreateFields)
    def preview(self, request: Request, **url: str) -> Response:
        """Say what a create would make. `changes` covers the whole tree."""
        fields = self.body(CreateFields)
        blueprint, options = blueprints.for_create(fields), options_in(fields)
        validated = operations.plan_create(self.actor, fields["stack_name"], blueprint, options)
        return Response(previews.of_create(validated, options, self.urls, self.actor.user.username))

    @documented(body=StackFields, query=ValidateQuery)
    def validate(self, request: Request, **url: str) -> Response:
        """Check a template and all that it nests. Parameters need no values."""
        nested = self.query(ValidateQuery).get("show_nested", False)
        blueprint = blueprints.whole(fields := self.body(StackFields))
        result = operations.validate(self.actor, blueprint, options_in(fields), plans_attributes=not nested)
        if not result.is_valid:
            raise operations.InvalidError("The template is not valid.", result.diagnostics)
        return Response(validation.describe(result, nested=nested))

    def look_up(self, request: Request, name: str, rest: str = "", **url: str) -> Response:
        """Redirect from a stack's name, id or ARN to its canonical URL."""
        if (stack := self.stacks.defer("parameters").named(name)) is None:
            raise not_found("Stack", name)
        location = "/".join(filter(None, (self.urls.stack(stack.name, stack.pk), quote(rest))))
        query = f"?{request.query_params.urlencode()}" if request.query_params else ""
        return Response(status=HTTPStatus.FOUND, headers={"Location": location + query})


class StackViewSet(StackScoped):
    showing_stack = ("show",)

    @documented(StackDetail, under="stack", query=StackQuery)
    def show(self, request: Request, **url: str) -> Response:
        """Show a stack. One that failed has its outputs too."""
        with_outputs = self.query(StackQuery)["resolve_outputs"] and not self.stack.deleted_at
        outputs = self.stack.outputs.all() if with_outputs else None
        return Response({"stack": stack_detail(self.stack, outputs, self.urls, self.masker)})

    def _desired(self, fields: dict[str, Any]) -> tuple[Blueprint, operations.Options]:
        if self.request.method == "PUT":
            return blueprints.whole(fields), options_in({"tags": []} | fields)
        current = self.stack.root.revision
        assert current
        return blueprints.patched(current.load(), fields), options_in(fields)

    @documented(None, status=202, body=UpdateFields)
    def update(self, request: Request, **url: str) -> Response:
        """Update a stack. PATCH keeps the template, files, environment and parameters that it leaves out."""
        fields = self.body(UpdateFields)
        blueprint, options = self._desired(fields)
        current = self.stack.root.revision if request.method == "PATCH" else None
        uploaded = blueprints.uploaded_by_patch(current, blueprint, fields) if current else None
        confirmed = fields.get("confirmed")
        operations.update(self.actor, self.stack, blueprint, options, confirmed=confirmed, uploaded=uploaded)
        return Response(status=HTTPStatus.ACCEPTED)

    @documented(body=UpdateFields, query=NestedQuery)
    def preview(self, request: Request, **url: str) -> Response:
        """Say what an update would change. `changes` covers the whole tree."""
        nested = self.query(NestedQuery).get("show_nested", False)
        validated = operations.plan_update(self.actor, self.stack, *self._desired(self.body(UpdateFields)))
        return Response(previews.of_update(validated, nested=nested))

    @documented(None, status=204, query=GiveUpQuery)
    def destroy(self, request: Request, **url: str) -> Response:
        """Delete a stack, whatever state it is in."""
        operations.delete(self.actor, self.stack, **self.query(GiveUpQuery))
        return Response(status=HTTPStatus.NO_CONTENT)

    @documented()
    def abandon(self, request: Request, **url: str) -> Response:
        """Forget a stack and leave its resources. The answer is what adoption needs."""
        return Response(operations.abandon(self.actor, self.stack))

    @documented(None, body=dict, query=ConfirmedQuery)
    def act(self, request: Request, **url: str) -> Response:
        """The body has one key: suspend, resume, check, cancel_update or cancel_without_rollback."""
        names = list(request.data) if isinstance(request.data, dict) else []
        if len(names) != 1:
            raise ApiError("Multiple actions specified" if names else "No action specified")
        if (name := names[0]) not in _ACTIONS:
            raise ApiError(f"Invalid action {name[:100]} specified. The actions are: {', '.join(_ACTIONS)}.")
        options = self.query(ConfirmedQuery) if name == "cancel_update" else {}
        _ACTIONS[name](self.actor, self.stack, **options)
        return Response()

    @documented(None, status=202, query=GiveUpQuery)
    def retry(self, request: Request, **url: str) -> Response:
        """Redo what failed or was blocked, and keep the rest."""
        operations.retry(self.actor, self.stack, **self.query(GiveUpQuery))
        return Response(status=HTTPStatus.ACCEPTED)

    @documented(None, status=202, query=ConfirmedQuery)
    def repair(self, request: Request, **url: str) -> Response:
        """Put right what has drifted, by an update with the stack's own files."""
        operations.repair(self.actor, self.stack, **self.query(ConfirmedQuery))
        return Response(status=HTTPStatus.ACCEPTED)
