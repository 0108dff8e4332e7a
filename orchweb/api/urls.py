"""Heat's v1 API, with orchweb's own routes beside it."""

from collections.abc import Callable
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.urls import URLPattern, path, re_path
from django.utils.module_loading import import_string
from django.views.decorators.csrf import csrf_exempt

from orchweb.api.views import guests
from orchweb.api.views.base import BaseViewSet
from orchweb.api.views.catalogue import CatalogueViewSet
from orchweb.api.views.events import EventsViewSet
from orchweb.api.views.explanations import ExplanationsViewSet
from orchweb.api.views.history import OperationsViewSet, SnapshotsViewSet
from orchweb.api.views.identity import IdentityViewSet
from orchweb.api.views.inspections import InspectionsViewSet
from orchweb.api.views.project.causes import CausesViewSet
from orchweb.api.views.project.clouds import CloudsViewSet
from orchweb.api.views.project.schedule import ScheduleViewSet
from orchweb.api.views.project.takeovers import HeatOwnerViewSet, TakeOversViewSet
from orchweb.api.views.project.webhooks import WebhooksViewSet
from orchweb.api.views.resources import ResourcesViewSet
from orchweb.api.views.safeguards import SafeguardsViewSet
from orchweb.api.views.service import HealthViewSet, ServiceViewSet
from orchweb.api.views.software import SoftwareConfigsViewSet, SoftwareDeploymentsViewSet
from orchweb.api.views.stack_contents import ContentsViewSet
from orchweb.api.views.stacks import StacksViewSet, StackViewSet
from orchweb.engine.guest_routes import GUEST_API_PATH, POLL_PATH, SIGNAL_PATH

PROJECT = "v1/<str:project>"
STACK = f"{PROJECT}/stacks/<str:stack_name>/<str:stack_id>"
RESOURCE = f"{STACK}/resources/<str:name>"
GUEST_RESOURCE = f"{GUEST_API_PATH}/stacks/<str:stack_name>/<str:stack_id>/resources/<str:name>"
CONFIGS = f"{PROJECT}/software_configs"
DEPLOYMENTS = f"{PROJECT}/software_deployments"
_METHODS = ("get", "post", "put", "patch", "delete")
_STACKS = r"^v1/(?P<project>[^/]+)/stacks"
_ARN = r"arn:openstack:heat::[^:/]*:stacks/[^/]+/(?P<name>[^/]+)"
_BY_NAME = (
    "resources|events|template|actions|environment|files|"
    "diagnosis|graph|provenance|operations|retry|repair|plan|protection|protect|unprotect"
)


def route(pattern: str, views: type[BaseViewSet], **actions: str) -> URLPattern:
    return path(pattern, views.as_view(dict(actions)))


def for_every_method(pattern: str, views: type[BaseViewSet], action: str) -> URLPattern:
    return re_path(pattern, views.as_view(dict.fromkeys(_METHODS, action)))


def imported_on_use(view: str) -> Callable[..., Any]:
    """For a DRF view, which does its own authentication and CSRF check."""
    return csrf_exempt(login_not_required(lambda request: import_string(view)(request)))


urlpatterns = [
    route("healthz", HealthViewSet, get="health"),
    route(f"{SIGNAL_PATH}/<str:credential>", guests.SignalsViewSet, post="receive", put="receive"),
    path(POLL_PATH, guests.poll),
    route(f"{GUEST_RESOURCE}/metadata", guests.GuestViewSet, get="metadata"),
    route(f"{GUEST_RESOURCE}/signal", guests.GuestViewSet, post="signal"),
    path("api/", imported_on_use("orchweb.api.openapi.views.page"), name="api-page"),
    path("api/openapi.json", imported_on_use("orchweb.api.openapi.views.document"), name="api-document"),
    re_path(r"^identity/?$", IdentityViewSet.as_view({"get": "versions"})),
    re_path(r"^identity/v3/?$", IdentityViewSet.as_view({"get": "version_3"})),
    route("identity/v3/auth/tokens", IdentityViewSet, post="sign_in"),
    route(f"{PROJECT}/build_info", ServiceViewSet, get="build_info"),
    route(f"{PROJECT}/services", ServiceViewSet, get="services"),
    route(f"{PROJECT}/clouds", CloudsViewSet, get="index", post="create"),
    route(f"{PROJECT}/clouds/<str:name>", CloudsViewSet, delete="destroy"),
    route(f"{PROJECT}/clouds/<str:name>/test", CloudsViewSet, post="test"),
    route(f"{PROJECT}/clouds/<str:name>/default", CloudsViewSet, post="make_default"),
    route(f"{PROJECT}/clouds/<str:name>/watch", CloudsViewSet, post="watch", delete="unwatch"),
    route(f"{PROJECT}/causes", CausesViewSet, get="index"),
    route(f"{PROJECT}/check_schedule", ScheduleViewSet, get="show", put="update", delete="destroy"),
    route(f"{PROJECT}/webhooks", WebhooksViewSet, get="index", post="create"),
    route(f"{PROJECT}/webhooks/<str:webhook_id>", WebhooksViewSet, delete="destroy"),
    route(f"{PROJECT}/webhooks/<str:webhook_id>/test", WebhooksViewSet, post="test"),
    route(f"{PROJECT}/webhooks/<str:webhook_id>/deliveries", WebhooksViewSet, get="deliveries"),
    route(f"{PROJECT}/inspections", InspectionsViewSet, post="create"),
    route(f"{PROJECT}/inspections/<str:stack_id>", InspectionsViewSet, delete="destroy"),
    route(f"{PROJECT}/inspections/<str:stack_id>/refresh", InspectionsViewSet, post="refresh"),
    route(f"{PROJECT}/inspections/<str:stack_id>/plan", TakeOversViewSet, post="plan"),
    route(f"{PROJECT}/takeovers", TakeOversViewSet, post="create"),
    route(f"{PROJECT}/takeovers/preview", TakeOversViewSet, post="preview"),
    route(f"{PROJECT}/resource_types", CatalogueViewSet, get="types"),
    route(f"{PROJECT}/resource_types/<str:name>", CatalogueViewSet, get="type_schema"),
    route(f"{PROJECT}/resource_types/<str:name>/template", CatalogueViewSet, get="type_template"),
    route(f"{PROJECT}/template_versions", CatalogueViewSet, get="versions"),
    route(f"{PROJECT}/template_versions/<str:name>/functions", CatalogueViewSet, get="functions"),
    route(f"{PROJECT}/validate", StacksViewSet, post="validate"),
    route(f"{PROJECT}/stacks", StacksViewSet, get="index", post="create"),
    route(f"{PROJECT}/stacks/detail", StacksViewSet, get="index_in_full"),
    route(f"{PROJECT}/stacks/preview", StacksViewSet, post="preview"),
    for_every_method(rf"{_STACKS}/{_ARN}(?:/(?P<rest>.+))?$", StacksViewSet, "look_up"),
    for_every_method(rf"{_STACKS}/(?P<name>[^/]+)(?:/(?P<rest>{_BY_NAME}))?$", StacksViewSet, "look_up"),
    route(STACK, StackViewSet, get="show", put="update", patch="update", delete="destroy"),
    route(f"{STACK}/preview", StackViewSet, put="preview", patch="preview"),
    route(f"{STACK}/abandon", StackViewSet, delete="abandon"),
    route(f"{STACK}/actions", StackViewSet, post="act"),
    route(f"{STACK}/retry", StackViewSet, post="retry"),
    route(f"{STACK}/repair", StackViewSet, post="repair"),
    route(f"{STACK}/plan", SafeguardsViewSet, get="plan"),
    route(f"{STACK}/protection", SafeguardsViewSet, get="protection"),
    route(f"{STACK}/protect", SafeguardsViewSet, post="protect"),
    route(f"{STACK}/unprotect", SafeguardsViewSet, post="unprotect"),
    route(f"{STACK}/heat_owner", HeatOwnerViewSet, get="show", patch="update", delete="destroy"),
    route(f"{STACK}/release", HeatOwnerViewSet, post="release"),
    route(f"{STACK}/diagnosis", ExplanationsViewSet, get="diagnosis"),
    route(f"{STACK}/graph", ExplanationsViewSet, get="graph"),
    route(f"{STACK}/provenance", ExplanationsViewSet, get="provenance"),
    route(f"{STACK}/operations", OperationsViewSet, get="index"),
    route(f"{STACK}/operations/<int:operation_id>", OperationsViewSet, get="show"),
    route(f"{STACK}/template", ContentsViewSet, get="template"),
    route(f"{STACK}/environment", ContentsViewSet, get="environment"),
    route(f"{STACK}/files", ContentsViewSet, get="files"),
    route(f"{STACK}/export", ContentsViewSet, get="export"),
    route(f"{STACK}/outputs", ContentsViewSet, get="outputs"),
    route(f"{STACK}/outputs/<path:key>", ContentsViewSet, get="output"),
    route(f"{STACK}/snapshots", SnapshotsViewSet, get="index", post="create"),
    route(f"{STACK}/snapshots/<str:snapshot_id>", SnapshotsViewSet, get="show", delete="destroy"),
    route(f"{STACK}/snapshots/<str:snapshot_id>/restore", SnapshotsViewSet, post="restore"),
    route(f"{STACK}/events", EventsViewSet, get="index"),
    route(f"{STACK}/resources", ResourcesViewSet, get="index"),
    route(RESOURCE, ResourcesViewSet, get="show", patch="mark_health"),
    route(f"{RESOURCE}/metadata", ResourcesViewSet, get="metadata"),
    route(f"{RESOURCE}/signal", ResourcesViewSet, post="signal"),
    route(f"{RESOURCE}/console", ExplanationsViewSet, get="console"),
    route(f"{RESOURCE}/events", EventsViewSet, get="of_resource"),
    route(f"{RESOURCE}/events/<str:event_id>", EventsViewSet, get="show"),
    route(CONFIGS, SoftwareConfigsViewSet, get="index", post="create"),
    route(f"{CONFIGS}/<str:config_id>", SoftwareConfigsViewSet, get="show", delete="destroy"),
    route(DEPLOYMENTS, SoftwareDeploymentsViewSet, get="index", post="create"),
    route(f"{DEPLOYMENTS}/metadata/<path:server_id>", SoftwareDeploymentsViewSet, get="metadata"),
    route(
        f"{DEPLOYMENTS}/<str:deployment_id>",
        SoftwareDeploymentsViewSet,
        get="show",
        put="update",
        delete="destroy",
    ),
    for_every_method(r"^(?:v1|identity)(?:/|$)", HealthViewSet, "unknown"),
]
