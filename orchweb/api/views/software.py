"""Software configs, and their deployments to servers."""

from http import HTTPStatus

from django.db.models import QuerySet
from rest_framework.request import Request
from rest_framework.response import Response

from orchweb.api.masking import Masker
from orchweb.api.openapi import documented
from orchweb.api.paging import page
from orchweb.api.responses.software import (
    ConfigDetail,
    ConfigSummary,
    DeploymentDetail,
    config_detail,
    config_summary,
    deployment_detail,
)
from orchweb.api.serializers.query_strings import DeploymentsQuery, ProjectPageQuery
from orchweb.api.serializers.software import ConfigFields, DeploymentChange, DeploymentFields
from orchweb.api.views.base import ProjectScoped, find
from orchweb.hot.values import Value
from orchweb.stacks.agent_metadata import configs_for
from orchweb.stacks.models import SoftwareConfig, SoftwareDeployment
from orchweb.stacks.operations import software


class SoftwareScoped(ProjectScoped):
    @property
    def configs(self) -> QuerySet[SoftwareConfig]:
        return SoftwareConfig.objects.filter(project_id=self.actor.project_id)

    def config(self, config_id: str) -> SoftwareConfig:
        return find(self.configs, "Software Config", config_id)


class SoftwareConfigsViewSet(SoftwareScoped):
    def _respond_with(self, config: SoftwareConfig) -> Response:
        shown = config_detail(config, Masker(self.actor, config.root_id).software)
        return Response({"software_config": shown})

    @documented(ConfigSummary, under="software_configs", many=True, query=ProjectPageQuery)
    def index(self, request: Request, **url: str) -> Response:
        """List configs."""
        configs, query = self.configs.only("name", "group", "created_at"), self.query(ProjectPageQuery)
        show = Masker(self.actor).value
        found = page(configs, query, among=configs, keys={"creation_time": "created_at"})
        return Response({"software_configs": [config_summary(config, show) for config in found]})

    @documented(ConfigDetail, under="software_config", body=ConfigFields)
    def create(self, request: Request, **url: str) -> Response:
        """Store a config."""
        return self._respond_with(software.create_config(self.actor, **self.body(ConfigFields)))

    @documented(ConfigDetail, under="software_config")
    def show(self, request: Request, config_id: str, **url: str) -> Response:
        """Show a config."""
        return self._respond_with(self.config(config_id))

    @documented(None, status=204)
    def destroy(self, request: Request, config_id: str, **url: str) -> Response:
        """Delete a config that no deployment uses."""
        software.delete_config(self.actor, self.config(config_id))
        return Response(status=HTTPStatus.NO_CONTENT)


class SoftwareDeploymentsViewSet(SoftwareScoped):
    @property
    def deployments(self) -> QuerySet[SoftwareDeployment]:
        """The deployments of an inspected stack are copies of another Heat's."""
        mine = SoftwareDeployment.objects.filter(project_id=self.actor.project_id)
        return mine.exclude(root__origin__gt="").order_by("created_at")

    def _deployment(self, deployment_id: str) -> SoftwareDeployment:
        return find(self.deployments, "Deployment", deployment_id)

    def _fields(self, serializer: type[DeploymentChange]) -> dict[str, Value]:
        """Like Heat, take an empty value as none."""
        fields = {name: value for name, value in self.body(serializer).items() if value}
        return fields | ({"config_id": self.config(fields["config_id"]).pk} if "config_id" in fields else {})

    def _respond_with(self, deployment: SoftwareDeployment) -> Response:
        shown = deployment_detail(deployment, Masker(self.actor, deployment.root_id))
        return Response({"software_deployment": shown})

    @documented(DeploymentDetail, under="software_deployments", many=True, query=DeploymentsQuery)
    def index(self, request: Request, **url: str) -> Response:
        """List deployments."""
        filters = {name: value for name, value in self.query(DeploymentsQuery).items() if value}
        found = list(self.deployments.filter(**filters))
        maskers = Masker.for_roots(self.actor, (deployment.root_id for deployment in found))
        shown = [deployment_detail(deployment, maskers[deployment.root_id]) for deployment in found]
        return Response({"software_deployments": shown})

    @documented(DeploymentDetail, under="software_deployment", body=DeploymentFields)
    def create(self, request: Request, **url: str) -> Response:
        """Record that a server is to apply a config."""
        return self._respond_with(software.create_deployment(self.actor, **self._fields(DeploymentFields)))

    @documented(DeploymentDetail, under="software_deployment")
    def show(self, request: Request, deployment_id: str, **url: str) -> Response:
        """Show a deployment, with what its script printed."""
        return self._respond_with(self._deployment(deployment_id))

    @documented(DeploymentDetail, under="software_deployment", body=DeploymentChange)
    def update(self, request: Request, deployment_id: str, **url: str) -> Response:
        """Change a deployment. A resource that waits for it takes the new status."""
        deployment = self._deployment(deployment_id)
        software.update_deployment(self.actor, deployment, **self._fields(DeploymentChange))
        return self._respond_with(deployment)

    @documented(None, status=204)
    def destroy(self, request: Request, deployment_id: str, **url: str) -> Response:
        """Delete a deployment."""
        software.delete_deployment(self.actor, self._deployment(deployment_id))
        return Response(status=HTTPStatus.NO_CONTENT)

    @documented(ConfigDetail, under="metadata", many=True)
    def metadata(self, request: Request, server_id: str, **url: str) -> Response:
        """List the configs that a server is to apply, in order."""
        configs = configs_for(self.actor.project_id, server_id)
        maskers = Masker.for_roots(self.actor, (config.root_id for config in configs))
        shown = [config_detail(config, maskers[config.root_id].software) for config in configs]
        return Response({"metadata": shown})
