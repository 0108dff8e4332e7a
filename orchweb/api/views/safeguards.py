"""orchweb's own routes that guard against loss: plans, and protection."""

from typing import TypedDict

from rest_framework.request import Request
from rest_framework.response import Response

from orchweb.api.openapi import documented
from orchweb.api.serializers.query_strings import PlanQuery
from orchweb.api.serializers.stacks import ProtectionFields
from orchweb.api.views.base import StackScoped, find
from orchweb.engine.protection import WHOLE_STACK
from orchweb.stacks import operations
from orchweb.stacks.operations.guard import require_writer


class Protection(TypedDict):
    whole_stack: bool
    resources: list[str]


class SafeguardsViewSet(StackScoped):
    @documented(query=PlanQuery)
    def plan(self, request: Request, **url: str) -> Response:
        """Say what a retry, a repair, a cancel with rollback, a restore or a delete would do."""
        actor, stack, query = self.actor, self.stack, self.query(PlanQuery)
        require_writer(actor, stack)
        match query["operation"]:
            case "retry":
                plan = operations.plan_retry(actor, stack, query.get("give_up", ()))
            case "repair":
                plan = operations.plan_repair(actor, stack)
            case "rollback":
                plan = operations.plan_rollback(actor, stack)
            case "restore":
                snapshot = find(stack.snapshots.all(), "Snapshot", query.get("snapshot", ""))
                plan = operations.plan_restore(actor, snapshot)
            case _:
                plan = operations.plan_delete(actor, stack, query.get("give_up", ()))
        return Response(plan.to_json())

    @documented(Protection, under="protection")
    def protection(self, request: Request, **url: str) -> Response:
        """Say what is protected in the stack's root."""
        protected = self.stack.root.protected
        shown = Protection(whole_stack=WHOLE_STACK in protected, resources=list(filter(None, protected)))
        return Response({"protection": shown})

    @documented(Protection, under="protection", body=ProtectionFields)
    def protect(self, request: Request, **url: str) -> Response:
        """Forbid deleting or replacing some resources and all inside them, or the whole stack."""
        operations.protect(self.actor, self.stack, self.body(ProtectionFields).get("resources", ()))
        return self.protection(request)

    @documented(Protection, under="protection", body=ProtectionFields)
    def unprotect(self, request: Request, **url: str) -> Response:
        """Lift the protection of some resources, or every protection of the stack."""
        operations.unprotect(self.actor, self.stack, self.body(ProtectionFields).get("resources", ()))
        return self.protection(request)
