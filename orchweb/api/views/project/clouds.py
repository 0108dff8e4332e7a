"""A project's clouds. Credentials go in, and never come out."""

from dataclasses import asdict
from http import HTTPStatus
from typing import TypedDict

from rest_framework.request import Request
from rest_framework.response import Response

from orchweb.api.errors import not_found
from orchweb.api.openapi import documented
from orchweb.api.serializers.fields import Body, Flag, Text
from orchweb.api.views.base import ProjectScoped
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


class CloudDetail(TypedDict):
    """`stacks` is how many are on it, and `project_id` is in the cloud's own Keystone.

    `allowed_hosts` are those that the operator allowed by adding it.
    """

    name: str
    default: bool
    stacks: int
    auth_url: str
    region: str
    project_id: str
    allowed_hosts: list[str]


def cloud_detail(cloud: CloudSummary) -> CloudDetail:
    return {
        "name": cloud.name,
        "default": cloud.is_default,
        "stacks": cloud.stacks,
        "auth_url": cloud.auth_url,
        "region": cloud.region,
        "project_id": cloud.tenant_id,
        "allowed_hosts": list(cloud.allowed_hosts),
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
        return Response({"clouds": [cloud_detail(cloud) for cloud in clouds_in(self.actor.project_id)]})

    @documented(CloudDetail, under="cloud", status=201, body=CloudFields)
    def create(self, request: Request, **url: str) -> Response:
        """Add an OpenStack cloud, if its credentials sign in."""
        require_admin(self.actor)
        added = operations.add_cloud(self.actor, **self.body(CloudFields))
        return Response({"cloud": cloud_detail(self._named(added.name))}, HTTPStatus.CREATED)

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
