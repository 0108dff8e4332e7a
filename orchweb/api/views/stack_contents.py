"""A stack's template, environment, files, export and outputs."""

from functools import cached_property
from http import HTTPStatus

from rest_framework.request import Request
from rest_framework.response import Response

from orchweb.api.blueprints import bundle_of, sent_files
from orchweb.api.errors import ApiError
from orchweb.api.openapi import documented
from orchweb.api.responses.stacks import OutputDetail, OutputSummary, output_detail, output_summary
from orchweb.api.views.base import StackScoped
from orchweb.engine.blueprint.model import Blueprint
from orchweb.engine.state import StackState
from orchweb.heat import wording
from orchweb.heat.export import environment_of, template_of
from orchweb.stacks import operations
from orchweb.stacks.storage import rows


class ContentsViewSet(StackScoped):
    @cached_property
    def blueprint(self) -> Blueprint:
        revision = self.stack.revision or self.stack.root.revision
        assert revision
        return revision.load()

    @documented()
    def template(self, request: Request, **url: str) -> Response:
        """Show the stack's template, parsed."""
        stack = self.stack
        state = StackState(
            name=stack.name, project_id=stack.project_id, file=stack.file, is_group=stack.is_group
        )
        if stack.is_group:
            nested = (resource.nested for resource in rows.load_state(stack.root_id).walk())
            state = next((inner for inner in nested if inner and inner.id == stack.pk), state)
        return Response(self.masker.document(template_of(state, bundle_of(self.blueprint))))

    @documented()
    def environment(self, request: Request, **url: str) -> Response:
        """Show the stack's environments, merged."""
        merged = environment_of(self.blueprint, bundle_of(self.blueprint))
        merged["encrypted_param_names"] = []
        if not self.stack.is_root:
            given = self.stack.parameters.items()
            merged["parameters"] = {name: value for name, value in given if not name.startswith("OS::")}
        return Response(self.masker.document(merged))

    @documented()
    def files(self, request: Request, **url: str) -> Response:
        """Show the files that came with the template."""
        return Response(self.masker.files(self.blueprint, sent_files(self.blueprint)))

    @documented()
    def export(self, request: Request, **url: str) -> Response:
        """Show what adoption needs."""
        return Response(self.masker.export(operations.exported(self.stack), is_group=self.stack.is_group))

    @documented(OutputSummary, under="outputs", many=True)
    def outputs(self, request: Request, **url: str) -> Response:
        """List the names of the outputs."""
        outputs = self.stack.outputs.defer("value", "errors")
        return Response({"outputs": [output_summary(output) for output in outputs]})

    @documented(OutputDetail, under="output")
    def output(self, request: Request, key: str, **url: str) -> Response:
        """Show one output."""
        if (output := self.stack.outputs.filter(name=key).first()) is None:
            raise ApiError(wording.no_output(key[:300]), HTTPStatus.NOT_FOUND, "NotFound")
        return Response({"output": output_detail(output, self.masker)})
