"""What guests call, with credentials that are good for one resource. No user's token is taken here."""

import base64
import hmac
import json
from http import HTTPStatus
from urllib.parse import quote, urlsplit
from uuid import UUID
from xml.etree.ElementTree import Element, SubElement, tostring

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET
from rest_framework.request import Request
from rest_framework.response import Response

from orchweb.api import queries
from orchweb.api.authentication import TOKEN_HEADER, guest_resource
from orchweb.api.errors import ApiError
from orchweb.api.openapi import documented
from orchweb.api.views.base import BaseViewSet
from orchweb.engine.guest_routes import POLL_PATH
from orchweb.hot.values import Value
from orchweb.resources.catalogue import stored_type
from orchweb.resources.resource import FORMER_PLACES
from orchweb.stacks import guest_access, operations, pickup
from orchweb.stacks.agent_metadata import metadata_of
from orchweb.stacks.models import Resource

_DIGESTS = {"HmacSHA256": "sha256", "HmacSHA1": "sha1"}


class SignalsViewSet(BaseViewSet):
    @documented(None, body=dict)
    def receive(self, request: Request, credential: str) -> Response:
        """Signal a resource at its own secret URL, which is the only credential."""
        named = queries.live_resources().filter(pk__in=[guest_access.signalled_resource(credential)])
        if (resource := named.defer(*Resource.VALUES).first()) is None:
            raise ApiError("No resource takes signals at this URL.", HTTPStatus.NOT_FOUND)
        return _signal(resource, self.payload())


class GuestViewSet(BaseViewSet):
    """The two routes of Heat's API that agents use, for POLL_SERVER_HEAT and HEAT_SIGNAL."""

    def _own(self, stack_id: str, name: str) -> Resource:
        if (resource := guest_resource(self.request.headers.get(TOKEN_HEADER, ""))) is None:
            message = f"The header {TOKEN_HEADER} does not hold the token of a resource that exists."
            raise ApiError(message, HTTPStatus.UNAUTHORIZED)
        is_there = (stack_id, name) == (str(resource.stack_id), resource.name)
        if not is_there and [stack_id, name] not in resource.data.get(FORMER_PLACES, ()):
            raise ApiError("The token is for another resource.", HTTPStatus.FORBIDDEN)
        return resource

    @documented()
    def metadata(self, request: Request, stack_id: str, name: str, **url: str) -> Response:
        """Show a server its metadata and its deployments. X-Auth-Token holds that server's own token."""
        server = self._own(stack_id, name)
        if "software_config_transport" not in (stored_type(server.kind).properties or {}):
            raise ApiError("Only a server's token fetches metadata.", HTTPStatus.FORBIDDEN)
        server.refresh_from_db(fields=["metadata", "attributes"])
        return Response({"metadata": _metadata(server)}, headers={"Cache-Control": "no-store"})

    @documented(None, body=dict)
    def signal(self, request: Request, stack_id: str, name: str, **url: str) -> Response:
        """Signal a deployment or a handle. X-Auth-Token holds that resource's own token."""
        if not stored_type((resource := self._own(stack_id, name)).kind).takes_signals:
            raise ApiError("A server's token sends no signals.", HTTPStatus.FORBIDDEN)
        return _signal(resource, self.payload())


def _signal(resource: Resource, payload: Value) -> Response:
    if isinstance(payload, dict) and "unset_hook" in payload:
        raise ApiError("Clearing a hook needs a user's token.", HTTPStatus.FORBIDDEN)
    operations.signal(resource, payload)
    return Response()


@login_not_required
@never_cache
@require_GET
def poll(request: HttpRequest) -> HttpResponse:
    """POLL_SERVER_CFN: an agent asks for its deployments with CloudFormation's DescribeStackResource.

    The access key says which server is asking, so the names of stack and resource are not read.
    """
    if (server := _signing_server(request)) is None:
        message = "The request is not signed with the keys of a server that exists."
        return _xml(HTTPStatus.FORBIDDEN, "ErrorResponse/Error", Code="AccessDenied", Message=message)
    if request.GET.get("Action") != "DescribeStackResource":
        message = "The only action is DescribeStackResource."
        return _xml(HTTPStatus.BAD_REQUEST, "ErrorResponse/Error", Code="InvalidAction", Message=message)
    return _xml(
        HTTPStatus.OK,
        "DescribeStackResourceResponse/DescribeStackResourceResult/StackResourceDetail",
        ResourceStatus=server.state,
        Metadata=json.dumps(_metadata(server)),
    )


def _signing_server(request: HttpRequest) -> Resource | None:
    """By AWS signature version 2. A proxy may have changed the host and the path that were signed."""
    fields = request.GET.dict()
    given, digest = fields.pop("Signature", ""), _DIGESTS.get(fields.get("SignatureMethod", ""))
    try:
        resource_id = UUID(fields.get("AWSAccessKeyId", ""))
    except ValueError:
        return None
    if not digest or fields.get("SignatureVersion") != "2":
        return None
    query = "&".join(f"{quote(key, safe='')}={quote(fields[key], safe='')}" for key in sorted(fields))
    public = urlsplit(f"{guest_access.public_url()}/{POLL_PATH}")
    expected = (
        base64.b64encode(hmac.digest(secret.encode(), f"GET\n{host}\n{path}\n{query}".encode(), digest))
        for host, path in ((public.netloc, public.path), (request.get_host(), request.path))
        for secret in guest_access.poll_secrets(resource_id)
    )
    if not any(hmac.compare_digest(signature, given.encode()) for signature in expected):
        return None
    return queries.live_resources().select_related("root").filter(pk=resource_id).first()


def _metadata(server: Resource) -> dict[str, Value]:
    pickup.mark_fetched(server)
    return metadata_of(server)


def _xml(status: HTTPStatus, path: str, **fields: str) -> HttpResponse:
    """With no declaration and no namespace: os-collect-config can read neither."""
    top, *below = path.split("/")
    root = holder = Element(top)
    for name in below:
        holder = SubElement(holder, name)
    for name, text in fields.items():
        SubElement(holder, name).text = text
    return HttpResponse(tostring(root), content_type="application/xml", status=status)
