"""Whether anything will pick a deployment up, as far as the stored stacks can tell. No cloud is asked."""

from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from orchweb.engine.state import Action, Status
from orchweb.hot.values import reveal
from orchweb.resources.software import MAILBOXES
from orchweb.stacks.models import LOCAL, Resource, Run, SoftwareDeployment, Stack

UNFETCHED = "The server has not asked for its deployments since this one was made."
"""The note of a deployment that nothing is known to be wrong with."""
_BEFORE = "This server is not on the simulated cloud, so it has to signal by itself."
"""Earlier releases stored this in its place."""
_HOPEFUL = ("", UNFETCHED, _BEFORE)
_NEVER = "Nothing will pick this deployment up: "
_NO_SUCH_SERVER = (
    "no stack of this project has a server with that id, so no agent has keys to fetch it. "
    "The server may have been deleted, or be given by its name. Use get_resource on the server."
)
_NOVA, _DEPLOYED = "OS::Nova::Server", "OS::Heat::DeployedServer"


def is_hopeless(note: str) -> bool:
    """Whether a waiting deployment with this note will get no answer, unless someone sends one by hand."""
    return note not in _HOPEFUL


def note_for_agent(deployment: SoftwareDeployment) -> str:
    """For a deployment whose server is not on the simulated cloud."""
    assert deployment.root
    if deployment.root.rehearse:
        return ""
    holders = _holders(deployment)
    if not holders:
        return _NEVER + _NO_SUCH_SERVER
    if not (servers := [holder for holder in holders if holder.kind in (_NOVA, _DEPLOYED)]):
        return _no_server(holders, deployment)
    obstacles = [_obstacle(server, deployment) for server in servers]
    if all(obstacles):
        return _NEVER + obstacles[0]
    return (
        "" if any(MAILBOXES in server.data for server in servers) else UNFETCHED
    )  # Swift tells of no fetch.


def note_for_simulation(deployment: SoftwareDeployment) -> str:
    """The simulated cloud runs a script on any of its servers, which a real cloud would not."""
    for server in _holders(deployment):
        if server.kind == _NOVA and not server.external and (why := _wrong_format(server, deployment)):
            return f"On a real cloud nothing would pick this deployment up: {why}"
    return ""


def unhooked_group(group: object) -> str:
    return f"{_NEVER}the simulated cloud runs only the group script, and this config's is {group}."


def mark_fetched(server: Resource) -> None:
    """An agent has asked for a server's deployments, which disproves whatever their notes say or will say."""
    fetched = SoftwareDeployment.objects.filter(
        project_id=server.root.project_id, server_id=server.physical_id
    )
    if _is_simulated(server):  # Its scripts are still the simulated cloud's to run, and to comment on.
        noted = fetched.filter(note__startswith=_NEVER)
    else:
        noted = fetched.exclude(note="", awaits_guest=False)
    for deployment_id, root_id in noted.values_list("pk", "root_id"):
        _store(noted.filter(pk=deployment_id), root_id, "")


def mark_deserted(root: Stack) -> None:
    """Tell the deployments of other stacks, if the operation that has just ended deleted their server."""
    waiting = _waiting(root.project_id).exclude(root=root).filter(awaits_guest=False, note__in=_HOPEFUL)
    for deployment in waiting:
        if not _holders(deployment):
            same = waiting.filter(pk=deployment.pk, config_id=deployment.config_id)
            _store(same, deployment.root_id, f"{_NEVER}its server is no longer in any stack of this project.")


def _waiting(project_id: str) -> QuerySet[SoftwareDeployment]:
    return SoftwareDeployment.objects.filter(
        project_id=project_id, status=Status.IN_PROGRESS, root__isnull=False
    )


def _is_simulated(server: Resource) -> bool:
    return server.kind == _NOVA and server.root.cloud == LOCAL and not server.root.rehearse


@transaction.atomic
def _store(deployment: QuerySet[SoftwareDeployment], root_id: UUID | None, note: str) -> None:
    Run.objects.note_change(root_id)  # First, as a commit locks it first.
    deployment.update(note=note, awaits_guest=False)


def _holders(deployment: SoftwareDeployment) -> list[Resource]:
    """The project's resources that have the id which the deployment gives as its server's."""
    given = deployment.server_id
    physical_id = (
        given.rpartition("/")[2] if given.startswith("arn:") else given
    )  # As a nested stack gives it.
    holders = (
        Resource.objects.filter(physical_id=physical_id, stack__deleted_at=None)
        .exclude(action=Action.DELETE, status=Status.COMPLETE)
        .exclude(physical_id="")
        .select_related("root")
        .defer(*set(Resource.VALUES) - {"properties", "data"})
    )
    own = list(holders.filter(root=deployment.root_id))
    if any(holder.kind in (_NOVA, _DEPLOYED) and not holder.external for holder in own):
        return own
    return list(holders.filter(root__project_id=deployment.project_id, root__origin=""))


def _no_server(holders: list[Resource], deployment: SoftwareDeployment) -> str:
    holder = holders[0]
    if holder.kind == "template":
        return (
            f"{_NEVER}its server is given as the id of the nested stack {_named(holder, deployment)}. "
            "Give that template an output OS::stack_id with the id of the server."
        )
    if all(other.kind.startswith("OS::") for other in holders):  # A plug-in's type may stand for a server.
        return f"{_NEVER}its server is given as the id of {_named(holder, deployment)}, an {holder.kind}."
    return UNFETCHED


def _obstacle(server: Resource, deployment: SoftwareDeployment) -> str:
    name = _named(server, deployment)
    if _is_simulated(server):
        return f"the server {name} has been deleted from the simulated cloud."
    if server.external:
        return f"the server {name} is external, so it was given no keys to fetch deployments."
    return _wrong_format(server, deployment) if server.kind == _NOVA else ""


def _wrong_format(server: Resource, deployment: SoftwareDeployment) -> str:
    chosen = server.properties.get("user_data_format") if isinstance(server.properties, dict) else None
    if reveal(chosen) in (None, "SOFTWARE_CONFIG"):
        return ""
    return f"the user_data_format of {_named(server, deployment)} is {chosen}. Set it to SOFTWARE_CONFIG."


def _named(resource: Resource, deployment: SoftwareDeployment) -> str:
    elsewhere = f" in the stack {resource.root.name}" if resource.root_id != deployment.root_id else ""
    return resource.address + elsewhere
