"""A stack's snapshots, and the operations that were done on it."""

from http import HTTPStatus

from django.db.models import QuerySet
from rest_framework.request import Request
from rest_framework.response import Response

from orchweb.api.errors import not_found
from orchweb.api.openapi import documented
from orchweb.api.paging import page
from orchweb.api.responses.history import (
    OperationDetail,
    OperationSummary,
    SnapshotDetail,
    operation_detail,
    operation_summary,
    snapshot_detail,
)
from orchweb.api.serializers.query_strings import ConfirmedQuery, OperationsQuery
from orchweb.api.serializers.stacks import SnapshotFields
from orchweb.api.views.base import StackScoped, find
from orchweb.stacks import operations
from orchweb.stacks.models import Operation, Snapshot


class SnapshotsViewSet(StackScoped):
    @property
    def snapshots(self) -> QuerySet[Snapshot]:
        return self.stack.snapshots.select_related("operation").defer("operation__adopted")

    @documented(SnapshotDetail, under="snapshots", many=True)
    def index(self, request: Request, **url: str) -> Response:
        """List snapshots."""
        shown = [snapshot_detail(snapshot, self.masker) for snapshot in self.snapshots]
        return Response({"snapshots": shown})

    @documented(SnapshotDetail, body=SnapshotFields)
    def create(self, request: Request, **url: str) -> Response:
        """Take a snapshot."""
        taken = operations.snapshot(self.actor, self.stack, self.body(SnapshotFields).get("name", ""))
        return Response(snapshot_detail(taken, self.masker))

    @documented(SnapshotDetail, under="snapshot")
    def show(self, request: Request, snapshot_id: str, **url: str) -> Response:
        """Show a snapshot."""
        snapshot = find(self.snapshots, "Snapshot", snapshot_id)
        return Response({"snapshot": snapshot_detail(snapshot, self.masker)})

    @documented(None, status=204)
    def destroy(self, request: Request, snapshot_id: str, **url: str) -> Response:
        """Delete a snapshot."""
        operations.delete_snapshot(self.actor, find(self.snapshots, "Snapshot", snapshot_id))
        return Response(status=HTTPStatus.NO_CONTENT)

    @documented(None, status=202, query=ConfirmedQuery)
    def restore(self, request: Request, snapshot_id: str, **url: str) -> Response:
        """Bring back the files and the data that the stack had at a snapshot."""
        snapshot = find(self.snapshots, "Snapshot", snapshot_id)
        operations.restore(self.actor, snapshot, **self.query(ConfirmedQuery))
        return Response(status=HTTPStatus.ACCEPTED)


class OperationsViewSet(StackScoped):
    @property
    def history(self) -> QuerySet[Operation]:
        of_root = Operation.objects.filter(stack_id=self.stack.root_id)
        return of_root.select_related("revision", "user", "cancelled_by").defer("adopted")

    @documented(OperationSummary, under="operations", many=True, query=OperationsQuery)
    def index(self, request: Request, **url: str) -> Response:
        """List what was done to the stack's root, newest first."""
        history, root = self.history, self.stack.root
        found = page(history, self.query(OperationsQuery), among=history, keys={"creation_time": "pk"})
        shown = [operation_summary(operation, root, self.urls, self.masker) for operation in found]
        return Response({"operations": shown})

    @documented(OperationDetail, under="operation")
    def show(self, request: Request, operation_id: int, **url: str) -> Response:
        """Show an operation, with the text of its files and its causes."""
        if (operation := self.history.filter(pk=operation_id).first()) is None:
            raise not_found("Operation", str(operation_id))
        return Response({"operation": operation_detail(operation, self.stack.root, self.urls, self.masker)})
