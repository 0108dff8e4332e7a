"""POLL_SERVER_CFN: a server's agent asks for its deployments with CloudFormation's DescribeStackResource."""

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

from orchweb.api import queries
from orchweb.api.renderers import HeatEncoder
from orchweb.api.responses.software import config_detail
from orchweb.hot.values import Value, reveal
from orchweb.stacks import guest_access
from orchweb.stacks.models import Resource
from orchweb.stacks.operations.software import configs_for

_DIGESTS = {"HmacSHA256": "sha256", "HmacSHA1": "sha1"}


@login_not_required
@never_cache
@require_GET
def poll(request: HttpRequest) -> HttpResponse:
    """The access key says which server is asking, so the names of stack and resource are not read."""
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
        Metadata=json.dumps(_metadata(server), cls=HeatEncoder),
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
    public = urlsplit(f"{guest_access.public_url()}/{guest_access.POLL_PATH}")
    expected = (
        base64.b64encode(hmac.digest(secret.encode(), f"GET\n{host}\n{path}\n{query}".encode(), digest))
        for host, path in ((public.netloc, public.path), (request.get_host(), request.path))
        for secret in guest_access.poll_secrets(resource_id)
    )
    if not any(hmac.compare_digest(signature, given.encode()) for signature in expected):
        return None
    return queries.live_resources().select_related("root").filter(pk=resource_id).first()


def _metadata(server: Resource) -> dict[str, Value]:
    configs = configs_for(server.root.project_id, server.physical_id) if server.physical_id else []
    deployments = [config_detail(config, reveal) for config in configs]
    # The agent writes its own settings anew from what it fetches.
    settings = reveal(server.attributes.get("os_collect_config"))
    own = {"deployments": deployments} | ({"os-collect-config": settings} if settings else {})
    return dict(reveal(server.metadata) or {}) | own


def _xml(status: HTTPStatus, path: str, **fields: str) -> HttpResponse:
    """With no declaration and no namespace: os-collect-config can read neither."""
    top, *below = path.split("/")
    root = holder = Element(top)
    for name in below:
        holder = SubElement(holder, name)
    for name, text in fields.items():
        SubElement(holder, name).text = text
    return HttpResponse(tostring(root), content_type="application/xml", status=status)
