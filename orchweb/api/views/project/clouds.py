"""A project's clouds. Credentials go in, and never come out."""

from datetime import datetime
from http import HTTPStatus
from typing import TypedDict

from msgspec.structs import asdict
from rest_framework.request import Request
from rest_framework.response import Response

from orchweb.accounts import operator
from orchweb.api.authentication import TOKEN_HEADER
from orchweb.api.errors import not_found
from orchweb.api.openapi import documented
from orchweb.api.serializers.fields import Body, Flag, Text
from orchweb.api.views.base import ProjectScoped
from orchweb.inspections import watches
from orchweb.inspections.watches import WatchSummary
from orchweb.stacks import operations
from orchweb.stacks.clouds import CloudSummary, clouds_in
from orchweb.stacks.operations.clouds import require_admin


class CloudFields(Body):
    clouds_yaml = Text(required=True, help_text="The text of a clouds.yaml.")
    name = Text(help_text="What to call the cloud. By default, what the file calls it.")
    entry = Text(help_text="Which of the file's clouds. By default `name`, or the only one.")
    replace = Flag(help_text="Renew the credentials of the cloud that has this name.")
    password = Text(help_text="The password, if the file leaves it out.")
    cacert = Text(help_text="The certificate of the cloud's authority, in PEM.")
    operator_proof = Text(help_text="How `orchweb cloud add` shows that it has the server's secret key.")


class WatchFields(Body):
    forgotten = Flag(help_text="Also list again the stacks whose copies were forgotten.")


class WatchDetail(TypedDict):
    """`unread` of the `stacks` are known only from Heat's list. `stopped` follows a refusal by Keystone."""

    has_heat: bool
    listed_at: datetime | None
    stacks: int
    unread: int
    forgotten: int
    problem: str | None
    stopped: bool


class CloudDetail(TypedDict):
    """`stacks` is how many are on it, and `project_id` is in the cloud's own Keystone.

    `allowed_hosts` are those that the operator allowed by adding it. `watch` is null unless the cloud's Heat
    stacks are listed.
    """

    name: str
    default: bool
    stacks: int
    auth_url: str
    region: str
    project_id: str
    allowed_hosts: list[str]
    watch: WatchDetail | None


def watch_detail(watch: WatchSummary) -> WatchDetail:
    return {
        "has_heat": watch.has_heat,
        "listed_at": watch.listed_at,
        "stacks": watch.stacks,
        "unread": watch.unread,
        "forgotten": watch.forgotten,
        "problem": watch.problem or None,
        "stopped": watch.is_stopped,
    }


def cloud_detail(cloud: CloudSummary, watch: WatchSummary | None) -> CloudDetail:
    return {
        "name": cloud.name,
        "default": cloud.is_default,
        "stacks": cloud.stacks,
        "auth_url": cloud.auth_url,
        "region": cloud.region,
        "project_id": cloud.tenant_id,
        "allowed_hosts": list(cloud.allowed_hosts),
        "watch": watch_detail(watch) if watch else None,
    }


class CloudsViewSet(ProjectScoped):
    def _named(self, name: str) -> CloudSummary:
        for cloud in clouds_in(self.actor.project_id):
            if cloud.name == name:
                return cloud
        raise not_found("Cloud", name)

    @documented(CloudDetail, under="clouds", many=True)
    def index(self, request: Request, **url: str) -> Response:
        """List clouds, the local one first."""
        clouds, watched = clouds_in(self.actor.project_id), watches.watches_in(self.actor.project_id)
        return Response({"clouds": [cloud_detail(cloud, watched.get(cloud.name)) for cloud in clouds]})

    @documented(CloudDetail, under="cloud", status=201, body=CloudFields)
    def create(self, request: Request, **url: str) -> Response:
        """Add an OpenStack cloud, if its credentials sign in."""
        require_admin(self.actor)
        fields = self.body(CloudFields)
        proof = fields.pop("operator_proof", "")
        by_operator = operator.is_proven(request.headers[TOKEN_HEADER], fields, proof)
        added = operations.add_cloud(self.actor, by_operator=by_operator, **fields)
        watch = watches.watches_in(self.actor.project_id).get(added.name)
        return Response({"cloud": cloud_detail(self._named(added.name), watch)}, HTTPStatus.CREATED)

    @documented(None, status=204)
    def destroy(self, request: Request, name: str, **url: str) -> Response:
        """Remove a cloud that no stack is on."""
        operations.remove_cloud(self.actor, self._named(name).name)
        return Response(status=HTTPStatus.NO_CONTENT)

    @documented()
    def test(self, request: Request, name: str, **url: str) -> Response:
        """Sign in and read from each service. Each of `findings` has `service`, `ok` and `detail`."""
        findings = operations.probe_cloud(self.actor, self._named(name).name)
        is_ok = all(finding.ok for finding in findings)
        return Response({"ok": is_ok, "findings": list(map(asdict, findings))})

    @documented(None, status=204)
    def make_default(self, request: Request, name: str, **url: str) -> Response:
        """Put new stacks on this cloud, unless they name another."""
        operations.set_default_cloud(self.actor, self._named(name).name)
        return Response(status=HTTPStatus.NO_CONTENT)

    @documented(None, status=204, body=WatchFields)
    def watch(self, request: Request, name: str, **url: str) -> Response:
        """Keep a copy of each stack in the cloud's Heat. If that is done already, look at Heat now."""
        require_admin(self.actor)
        with_forgotten = bool(self.body(WatchFields).get("forgotten"))
        watches.start(self.actor, self._named(name).name, with_forgotten=with_forgotten)
        return Response(status=HTTPStatus.NO_CONTENT)

    @documented(None, status=204)
    def unwatch(self, request: Request, name: str, **url: str) -> Response:
        """Stop that. The copies go, but for those that a user stored."""
        watches.stop(self.actor, self._named(name).name)
        return Response(status=HTTPStatus.NO_CONTENT)
