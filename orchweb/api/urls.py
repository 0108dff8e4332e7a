"""Heat's v1 API, with orchweb's own routes beside it."""

from collections.abc import Callable
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.urls import URLPattern, path, re_path
from django.utils.module_loading import import_string
from django.views.decorators.csrf import csrf_exempt

from orchweb.api.views import polling
from orchweb.api.views.base import BaseViews
from orchweb.api.views.catalogue import Catalogue
from orchweb.api.views.clouds import Clouds
from orchweb.api.views.events import Events
from orchweb.api.views.explanations import Explanations
from orchweb.api.views.history import Operations, Snapshots
from orchweb.api.views.identity import Identity
from orchweb.api.views.inspections import Inspections
from orchweb.api.views.resources import Resources, Signals
from orchweb.api.views.safeguards import Safeguards
from orchweb.api.views.service import Health, ServerInfo
from orchweb.api.views.software import SoftwareConfigs, SoftwareDeployments
from orchweb.api.views.stack_contents import Contents
from orchweb.api.views.stacks import OneStack, Stacks
from orchweb.stacks.guest_access import POLL_PATH, SIGNAL_PATH

PROJECT = "v1/<str:project>"
STACK = f"{PROJECT}/stacks/<str:stack_name>/<str:stack_id>"
RESOURCE = f"{STACK}/resources/<str:name>"
_METHODS = ("get", "post", "put", "patch", "delete")
_STACKS = r"^v1/(?P<project>[^/]+)/stacks"
_ARN = r"arn:openstack:heat::[^:/]*:stacks/[^/]+/(?P<name>[^/]+)"
_BY_NAME = (
    "resources|events|template|actions|environment|files|"
    "diagnosis|graph|provenance|operations|retry|plan|protection|protect|unprotect"
)


def route(pattern: str, views: type[BaseViews], **actions: str) -> URLPattern:
    return path(pattern, views.as_view(dict(actions)))


def for_every_method(pattern: str, views: type[BaseViews], action: str) -> URLPattern:
    return re_path(pattern, views.as_view(dict.fromkeys(_METHODS, action)))


def imported_on_use(view: str) -> Callable[..., Any]:
    """For a DRF view, which does its own authentication and CSRF check."""
    return csrf_exempt(login_not_required(lambda request: import_string(view)(request)))


urlpatterns = [
    route("healthz", Health, get="health"),
    route(f"{SIGNAL_PATH}/<str:credential>", Signals, post="receive", put="receive"),
    path(POLL_PATH, polling.poll),
    path("api/", imported_on_use("orchweb.api.openapi.views.page"), name="api-page"),
    path("api/openapi.json", imported_on_use("orchweb.api.openapi.views.document"), name="api-document"),
    re_path(r"^identity/?$", Identity.as_view({"get": "versions"})),
    re_path(r"^identity/v3/?$", Identity.as_view({"get": "version_3"})),
    route("identity/v3/auth/tokens", Identity, post="sign_in"),
    route(f"{PROJECT}/build_info", ServerInfo, get="build_info"),
    route(f"{PROJECT}/services", ServerInfo, get="services"),
    route(f"{PROJECT}/clouds", Clouds, get="index", post="create"),
    route(f"{PROJECT}/clouds/<str:name>", Clouds, delete="destroy"),
    route(f"{PROJECT}/clouds/<str:name>/test", Clouds, post="test"),
    route(f"{PROJECT}/clouds/<str:name>/default", Clouds, post="make_default"),
    route(f"{PROJECT}/inspections", Inspections, post="create"),
    route(f"{PROJECT}/inspections/<str:stack_id>", Inspections, delete="destroy"),
    route(f"{PROJECT}/resource_types", Catalogue, get="types"),
    route(f"{PROJECT}/resource_types/<str:name>", Catalogue, get="type_schema"),
    route(f"{PROJECT}/resource_types/<str:name>/template", Catalogue, get="type_template"),
    route(f"{PROJECT}/template_versions", Catalogue, get="versions"),
    route(f"{PROJECT}/template_versions/<str:name>/functions", Catalogue, get="functions"),
    route(f"{PROJECT}/validate", Stacks, post="validate"),
    route(f"{PROJECT}/stacks", Stacks, get="index", post="create"),
    route(f"{PROJECT}/stacks/detail", Stacks, get="index_in_full"),
    route(f"{PROJECT}/stacks/preview", Stacks, post="preview"),
    for_every_method(rf"{_STACKS}/{_ARN}(?:/(?P<rest>.+))?$", Stacks, "look_up"),
    for_every_method(rf"{_STACKS}/(?P<name>[^/]+)(?:/(?P<rest>{_BY_NAME}))?$", Stacks, "look_up"),
    route(STACK, OneStack, get="show", put="update", patch="update", delete="destroy"),
    route(f"{STACK}/preview", OneStack, put="preview", patch="preview"),
    route(f"{STACK}/abandon", OneStack, delete="abandon"),
    route(f"{STACK}/actions", OneStack, post="act"),
    route(f"{STACK}/retry", OneStack, post="retry"),
    route(f"{STACK}/plan", Safeguards, get="plan"),
    route(f"{STACK}/protection", Safeguards, get="protection"),
    route(f"{STACK}/protect", Safeguards, post="protect"),
    route(f"{STACK}/unprotect", Safeguards, post="unprotect"),
    route(f"{STACK}/diagnosis", Explanations, get="diagnosis"),
    route(f"{STACK}/graph", Explanations, get="graph"),
    route(f"{STACK}/provenance", Explanations, get="provenance"),
    route(f"{STACK}/operations", Operations, get="index"),
    route(f"{STACK}/operations/<int:operation_id>", Operations, get="show"),
    route(f"{STACK}/template", Contents, get="template"),
    route(f"{STACK}/environment", Contents, get="environment"),
    route(f"{STACK}/files", Contents, get="files"),
    route(f"{STACK}/export", Contents, get="export"),
    route(f"{STACK}/outputs", Contents, get="outputs"),
    route(f"{STACK}/outputs/<path:key>", Contents, get="output"),
    route(f"{STACK}/snapshots", Snapshots, get="index", post="create"),
    route(f"{STACK}/snapshots/<str:snapshot_id>", Snapshots, get="show", delete="destroy"),
    route(f"{STACK}/snapshots/<str:snapshot_id>/restore", Snapshots, post="restore"),
    route(f"{STACK}/events", Events, get="index"),
    route(f"{STACK}/resources", Resources, get="index"),
    route(RESOURCE, Resources, get="show", patch="mark_health"),
    route(f"{RESOURCE}/metadata", Resources, get="metadata"),
    route(f"{RESOURCE}/signal", Resources, post="signal"),
    route(f"{RESOURCE}/events", Events, get="of_resource"),
    route(f"{RESOURCE}/events/<str:event_id>", Events, get="show"),
    route(f"{PROJECT}/software_configs", SoftwareConfigs, get="index", post="create"),
    route(f"{PROJECT}/software_configs/<str:config_id>", SoftwareConfigs, get="show", delete="destroy"),
    route(f"{PROJECT}/software_deployments", SoftwareDeployments, get="index", post="create"),
    route(f"{PROJECT}/software_deployments/metadata/<path:server_id>", SoftwareDeployments, get="metadata"),
    route(
        f"{PROJECT}/software_deployments/<str:deployment_id>",
        SoftwareDeployments,
        get="show",
        put="update",
        delete="destroy",
    ),
    for_every_method(r"^(?:v1|identity)(?:/|$)", Health, "unknown"),
]
