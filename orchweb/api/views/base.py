"""What views have in common: the caller, their project, and the stack in the URL."""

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
from orchweb.api.authentication import TOKEN_HEADER
from orchweb.api.errors import ApiError, not_found
from orchweb.api.masking import Masker
from orchweb.api.responses.links import Urls
from orchweb.hot.values import Value
from orchweb.stacks.models import Stack
from orchweb.stacks.models.stacks import StackQuerySet
from orchweb.stacks.operations.guard import require_writer

Row = TypeVar("Row", bound=Model)


def find(rows: QuerySet[Row], entity: str, row_id: str, field: str = "pk") -> Row:
    with suppress(ValueError):
        if row := rows.filter(**{field: UUID(row_id)}).first():
            return row
    raise not_found(entity, row_id)


class BaseViewSet(ViewSet):
    """Views that derive directly from this need no token."""

    authentication_classes: Any = ()
    max_bytes: ClassVar[int] = settings.DATA_UPLOAD_MAX_MEMORY_SIZE

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        if "\0" in request.path:
            raise ApiError("The URL holds a null character.")

    def options(self, request: Any, *args: Any, **kwargs: Any) -> Response:
        return Response(status=HTTPStatus.NO_CONTENT)

    def body(self, serializer: type[Serializer[Any]]) -> dict[str, Value]:
        if not isinstance(self.request.data, dict):
            raise ApiError("The request must be a JSON object.")
        return _checked(serializer(data=self.request.data))

    def query(self, serializer: type[Serializer[Any]]) -> dict[str, Value]:
        return _checked(serializer(data=self.request.query_params))

    def payload(self) -> Value:
        """The body of a signal, which may have none."""
        return self.request.data if self.request.stream else None

    def absolute(self, path: str) -> str:
        return self.request.build_absolute_uri(f"{self.request.META.get('SCRIPT_NAME', '')}/{path}")


def _checked(serializer: Serializer[Any]) -> dict[str, Value]:
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)


class ProjectScoped(BaseViewSet):
    """Views that need a token for the project in their URL. A reader's token can change nothing."""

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

    def query(self, serializer: type[Serializer[Any]]) -> dict[str, Value]:
        if (query := super().query(serializer)).get("global_tenant"):
            raise PermissionDenied("A token is good for one project, so it cannot list those of all.")
        return query

    @cached_property
    def urls(self) -> Urls:
        return Urls(self.absolute(f"v1/{self.actor.project_id}"))

    @property
    def stacks(self) -> StackQuerySet:
        return Stack.objects.visible_to(self.actor)


class StackScoped(ProjectScoped):
    """Views whose URLs hold a stack's name and id. A deleted stack can still be read."""

    stack: Stack
    showing_stack: ClassVar[tuple[str, ...]] = ()
    """Actions that need all that the API says of the stack, which is then read in the same query."""

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        name = kwargs["stack_name"]
        try:
            stack_id, in_full = UUID(kwargs["stack_id"]), self.action in self.showing_stack
            [self.stack] = queries.stack_at(self.actor.project_id, name, stack_id, in_full=in_full)
        except ValueError:
            raise not_found("Stack", name) from None
        if self.stack.deleted_at and request.method not in SAFE_METHODS:
            raise not_found("Stack", name)
        if self.stack.is_root:
            self.stack.root = self.stack  # which saves a query

    @cached_property
    def masker(self) -> Masker:
        return Masker(self.actor, self.stack.root_id)
