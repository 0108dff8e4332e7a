"""What views have in common: the caller, their project, and the stack in the URL."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from http import HTTPStatus
from typing import Any, ClassVar, TypeVar
from uuid import UUID

from django.conf import settings
from django.db.models import Model, QuerySet
from rest_framework.exceptions import MethodNotAllowed, NotAuthenticated, PermissionDenied
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer
from rest_framework.viewsets import ViewSet

from orchweb.accounts.models import Membership, Token
from orchweb.api import queries
from orchweb.api.errors import ApiError, not_found
from orchweb.api.links import Urls
from orchweb.api.protocol import TOKEN_HEADER
from orchweb.api.veil import Veil
from orchweb.hot.masking import Secrets
from orchweb.hot.values import Value, reveal
from orchweb.stacks.models import Run, Stack
from orchweb.stacks.models.stacks import StackQuerySet
from orchweb.stacks.operations.guard import require_writer

Row = TypeVar("Row", bound=Model)


def find(rows: QuerySet[Row], entity: str, row_id: str, field: str = "pk") -> Row:
    with suppress(ValueError):
        if row := rows.filter(**{field: UUID(row_id)}).first():
            return row
    raise not_found(entity, row_id)


class OpenViews(ViewSet):
    """These need no token."""

    authentication_classes: Any = ()
    most_bytes: ClassVar[int] = settings.DATA_UPLOAD_MAX_MEMORY_SIZE

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        if "\0" in request.path:
            raise ApiError("The URL holds a null character.")

    def options(self, request: Any, *args: Any, **kwargs: Any) -> Response:
        return Response(status=HTTPStatus.NO_CONTENT)

    def body(self, shape: type[Serializer[Any]]) -> dict[str, Value]:
        if not isinstance(self.request.data, dict):
            raise ApiError("The request must be a JSON object.")
        return _checked(shape(data=self.request.data))

    def query(self, shape: type[Serializer[Any]]) -> dict[str, Value]:
        return _checked(shape(data=self.request.query_params))

    def absolute(self, path: str) -> str:
        return self.request.build_absolute_uri(f"{self.request.META.get('SCRIPT_NAME', '')}/{path}")


def _checked(serializer: Serializer[Any]) -> dict[str, Value]:
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)


class ProjectViews(OpenViews):
    authentication_classes = ViewSet.authentication_classes
    for_readers: ClassVar[tuple[str, ...]] = ()
    """Actions that change nothing, although they have a body."""
    actor: Membership

    def check_permissions(self, request: Request) -> None:
        if not isinstance(request.auth, Token):
            raise NotAuthenticated(f"Send a token in the header {TOKEN_HEADER}. `orchweb env` prints one.")
        self.actor = request.auth.membership
        if self.kwargs["project"] != self.actor.project_id:
            raise not_found("Project", self.kwargs["project"])
        if request.method not in self.allowed_methods:
            raise MethodNotAllowed(str(request.method))
        if request.method not in SAFE_METHODS and self.action not in self.for_readers:
            require_writer(self.actor)

    def query(self, shape: type[Serializer[Any]]) -> dict[str, Value]:
        if (query := super().query(shape)).get("global_tenant"):
            raise PermissionDenied("A token is good for one project, so it cannot list those of all.")
        return query

    @cached_property
    def urls(self) -> Urls:
        return Urls(self.absolute(f"v1/{self.actor.project_id}"))

    @property
    def stacks(self) -> StackQuerySet:
        return Stack.objects.visible_to(self.actor)

    def shown(self, shape: type[Serializer[Any]], subject: Any, **context: Any) -> Value:
        many = isinstance(subject, list | QuerySet)
        return shape(subject, many=many, context={"urls": self.urls, **context}).data

    def veiling(self, root_ids: Iterable[UUID | None]) -> dict[str, Any]:
        """The context that shows values from under any of these roots as the caller may see them."""
        if self.actor.can_write:
            return {"show": lambda _, value: reveal(value), "masking": lambda _: Secrets()}
        runs = Run.objects.filter(pk__in=set(root_ids) - {None}).only("known_secrets")
        secrets = {run.pk: run.secrets for run in runs}

        def masking(root_id: UUID) -> Secrets:
            return secrets.get(root_id) or Secrets()

        return {"show": lambda root_id, value: masking(root_id).mask_value(value), "masking": masking}


class StackViews(ProjectViews):
    """Their URLs hold a stack's name and id. A deleted stack can still be read."""

    stack: Stack

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        name = kwargs["stack_name"]
        try:
            [self.stack] = queries.stack_at(self.actor.project_id, name, UUID(kwargs["stack_id"]))
        except ValueError:
            raise not_found("Stack", name) from None
        if self.stack.deleted_at and request.method not in SAFE_METHODS:
            raise not_found("Stack", name)
        if self.stack.is_root:
            self.stack.root = self.stack  # which saves a query

    @cached_property
    def veil(self) -> Veil:
        return Veil(self.actor, self.stack)

    def shown(self, shape: type[Serializer[Any]], subject: Any, **context: Any) -> Value:
        return super().shown(shape, subject, veil=self.veil, stack=self.stack, **context)
