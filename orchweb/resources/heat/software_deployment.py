from collections.abc import Collection, Iterable, Mapping

from msgspec.structs import replace

from orchweb.hot import codes
from orchweb.hot.constraints import AllowedValues
from orchweb.hot.diagnostics.extras import GuestOutput
from orchweb.hot.diagnostics.spelling import suggest
from orchweb.hot.evaluation.selector import Selector
from orchweb.hot.problems import Problem, ProblemError
from orchweb.hot.schema import Property
from orchweb.hot.values import Secret, Value, is_known, opened, reveal, section_of, transform
from orchweb.resources import fields, nova
from orchweb.resources.base import LogCall, ResourceType, Step, Wait
from orchweb.resources.families import Family
from orchweb.resources.heat import console_logs
from orchweb.resources.heat.software_config import SoftwareConfig
from orchweb.resources.id_checks import check_reference
from orchweb.resources.resource import MOCKED, PLAYED, Context, PlanContext, Resource
from orchweb.resources.software import (
    COMPONENT,
    SCRIPT_OUTPUTS,
    SIGNAL_TRANSPORTS,
    TEMP_URL_SIGNAL,
    UNGROUPED,
    Config,
    Deployment,
)
from orchweb.resources.swift import mailboxes, polling
from orchweb.resources.swift.mailboxes import Mailbox

ACTIONS = ["CREATE", "UPDATE", "DELETE", "SUSPEND", "RESUME"]
OUTPUT_VALUES = "output_values"
"""In an export's `resource_data`: what the server last sent to Heat."""
_SILENT_SUCCESS = {"deploy_stdout": "", "deploy_stderr": "", "deploy_status_code": 0}


class SoftwareDeployment(ResourceType):
    """Hands a config to a server, and waits for the server to signal how it went."""

    name = "OS::Heat::SoftwareDeployment"
    family = Family.DEPLOYMENT
    speaks_for_guest = True
    properties = {
        "config": fields.text("The id of the config.", updatable=True),
        "server": fields.text("The id of the server.", required=True),
        "input_values": Property("map", "Values for the config's inputs.", updatable=True),
        "actions": Property(
            "list",
            "When to apply the config.",
            default=["CREATE", "UPDATE"],
            constraints=[AllowedValues(ACTIONS)],
            updatable=True,
        ),
        "name": fields.text("A server applies its deployments in the order of their names.", updatable=True),
        "signal_transport": fields.choice(
            "How the server answers. With NO_SIGNAL nothing is awaited.",
            *SIGNAL_TRANSPORTS,
            default="CFN_SIGNAL",
        ),
    }
    attributes = {
        "deploy_stdout": "What the script printed. Each output of the config is an attribute too.",
        "deploy_stderr": "What the script printed to standard error.",
        "deploy_status_code": "The script's exit status.",
    }
    takes_signals = may_lack_id = outlives_failed_delete = True

    def plan(self, resource: Resource, context: PlanContext) -> Iterable[Problem]:
        yield from check_reference(resource, context, "config", SoftwareConfig)
        config = context.find(resource.properties["config"])
        is_config = config and isinstance(config.resource_type, SoftwareConfig)
        outputs = reveal(config.properties.get("outputs") or []) if config and is_config else None
        if isinstance(outputs, list) and is_known(outputs):
            resource.data["outputs"] = [output["name"] for output in outputs]
        elif resource.previous and reveal(resource.previous["config"]) != resource["config"]:
            resource.data.pop("outputs", None)
        resource.data.pop("component_actions", None)
        if config and (parts := reveal(config.properties.get("configs"))) and is_known(parts):
            resource.data["component_actions"] = [action for part in parts for action in part["actions"]]
        server = context.find(resource.properties["server"])
        if server and server.stack_path == resource.stack_path:
            yield from _check_server(server)
        resource.data.pop("relayed", None)
        if _is_relayed(resource, server):
            resource.data["relayed"] = True

    def runs_script(self, resource: Resource, action: str) -> bool:
        actions = resource.data.get("component_actions", resource["actions"])
        return not is_known(actions) or action in actions

    def needs_guest(self, resource: Resource) -> bool:
        """A deployment that never signals still has to be fetched."""
        return "relayed" not in resource.data

    def uses_swift(self, resource: Resource) -> bool:
        return bool(resource["signal_transport"] == TEMP_URL_SIGNAL)

    def guest_transport(self, resource: Resource) -> str | None:
        return "signal_transport"

    def console_log(self, resource: Resource, others: Iterable[Resource], context: Context) -> LogCall:
        return console_logs.of(context.cloud, {resource["server"]: ""})

    def forces_replacement(self, name: str, new: Mapping[str, Value], old: Resource) -> bool:
        if name == "input_values" and old.physical_id and (watched := old.data.get("replace_on_change")):
            before, after = old["input_values"] or {}, reveal(new["input_values"]) or {}
            if not isinstance(after, dict):
                return True
            defaults = reveal(old.data.get("watched_defaults", {}))
            return any((defaults | before).get(key) != (defaults | after).get(key) for key in watched)
        return super().forces_replacement(name, new, old)

    def create(self, resource: Resource, context: Context) -> Step:
        return self._deploy(resource, context, "CREATE")

    def update(self, resource: Resource, context: Context) -> Step:
        return self._deploy(resource, context, "UPDATE")

    def suspend(self, resource: Resource, context: Context) -> Step:
        return self._deploy(resource, context, "SUSPEND")

    def resume(self, resource: Resource, context: Context) -> Step:
        return self._deploy(resource, context, "RESUME")

    def adopt(self, resource: Resource, context: Context) -> Step:
        """Nothing is sent to the server. The outputs are known if it was made here, or taken over."""
        _take_outputs(resource, section_of(resource.data, OUTPUT_VALUES), context)
        resource.data = {}  # Heat's export has its own credentials here.
        self._source(resource, context, "ADOPT")
        if deployment := context.software.deployment(resource.physical_id):
            context.software.save(replace(deployment, resource_id=resource.id))
            _read_outputs(resource, deployment, context)
        return None

    def delete(self, resource: Resource, context: Context) -> Step:
        """A deployment that never succeeded has nothing to undo, once a successor has run in its place."""
        is_overwritten = not resource.served and (successor := resource.successor) and successor.served
        is_withdrawn = resource.data.get("withdrawn_at") == resource.started_at.isoformat()
        wait = None if is_overwritten or is_withdrawn else self._deploy(resource, context, "DELETE")
        server = context.cloud.get(nova.SERVER, resource["server"]) if wait else None
        if server and server["status"] != "SOFT_DELETED":
            return wait
        if deployment := context.software.deployment(resource.physical_id):
            context.software.discard(deployment)
            _discard_config(deployment, context)
        if context.on_real_cloud and resource.physical_id:
            resource.data["withdrawn_at"] = resource.started_at.isoformat()
            polling.announce(resource, context)
        mailboxes.close_for(resource, context)
        return None

    def _deploy(self, resource: Resource, context: Context, action: str) -> Step:
        if resource.data.get("sent_at") != resource.started_at.isoformat():
            source = self._source(resource, context, action)
            if source is None or not _applies(source, resource, action):
                return None
            sent = self._send(resource, context, action, source)
            if context.rehearsing:
                self._rehearse(resource, context, sent)
        if "unannounced" in resource.data:
            polling.announce(resource, context)
            del resource.data["unannounced"]
        if mailbox := Mailbox.of(resource):
            for body in filter(mailboxes.is_signal, mailboxes.letters(resource, context, mailbox).values()):
                self.signal(resource, mailboxes.payload_of(body), context)
        deployment = context.software.deployment(resource.physical_id)
        if deployment is None:
            message = "The deployment was deleted before the server answered."
            raise ProblemError(codes.RESOURCE_FAILED(message))
        if deployment.status == "IN_PROGRESS":
            pause = mailboxes.until_next_look(resource) if mailbox else None
            return Wait(f"a signal from the server {deployment.server_id}", pause, resource)
        mailboxes.close_for(resource, context)
        _read_outputs(resource, deployment, context)
        if deployment.status == "FAILED":
            raise ProblemError(_failure(deployment, resource.data.get("stopped")))
        return None

    def _rehearse(self, resource: Resource, context: Context, deployment: Deployment) -> None:
        """A mock takes the place of the script, and is no answer to a delete."""
        resource.data.pop(PLAYED, None)
        if MOCKED not in resource.data and context.play and context.play(deployment):
            resource.data[PLAYED] = True
        else:
            mocked = {} if deployment.action == "DELETE" else resource.data.get(MOCKED, {})
            self.signal(resource, _SILENT_SUCCESS | mocked, context)

    def assumptions(self, resource: Resource) -> Iterable[Problem]:
        is_assumed = "sent_at" in resource.data and not resource.data.keys() & {MOCKED, PLAYED}
        if is_assumed and resource["signal_transport"] != "NO_SIGNAL":
            message = "The deployment {name} was not run. It is assumed to succeed, with no output."
            yield codes.ASSUMED(message, name=resource.name)

    def _source(self, resource: Resource, context: Context, action: str) -> Config | None:
        if not resource["config"]:
            return Config(resource.physical_name, UNGROUPED, "")
        if (source := context.software.config(resource["config"])) is None:
            if action == "DELETE":
                return None
            message = "There is no software config with the id {value}."
            hint = "Use get_resource on an OS::Heat::SoftwareConfig."
            value, at = resource.properties["config"], ("properties", "config")
            raise ProblemError(codes.UNKNOWN_OBJECT(message, value=value, at=at, hint=hint))
        resource.data["outputs"] = [output["name"] for output in reveal(source.outputs)]
        watched = [item for item in source.inputs if reveal(item.get("replace_on_change"))]
        defaults = {reveal(item["name"]): item.get("default") for item in watched}
        resource.data |= {"replace_on_change": list(defaults), "watched_defaults": defaults}
        return source

    def derive(self, source: Config, inputs: list[dict[str, Value]], resource: Resource) -> Value:
        """The config as the server gets it."""
        return source.config or ""

    def _send(self, resource: Resource, context: Context, action: str, source: Config) -> Deployment:
        inputs = _inputs(source, resource, context, action)
        config = self.derive(source, inputs, resource)
        name = resource.properties["name"] if resource["name"] else source.name
        derived = Config(name, source.group, config, inputs, source.outputs, source.options or {})
        status, reason = "IN_PROGRESS", "Deploy data available"
        if resource["signal_transport"] == "NO_SIGNAL":
            status, reason = "COMPLETE", "Not waiting for outputs signal"
        values = resource.properties["input_values"] or {}
        deployment = Deployment(resource.id, resource["server"], derived.id, action, status, reason, values)
        context.software.save(derived)
        if earlier := context.software.deployment(resource.physical_id):
            deployment.id = earlier.id
            _discard_config(earlier, context)
        context.software.save(deployment)
        resource.physical_id = str(deployment.id)
        resource.data["sent_at"] = resource.started_at.isoformat()
        if context.on_real_cloud:
            resource.data["unannounced"] = True
        return deployment

    def signal(self, resource: Resource, payload: Value, context: Context) -> str | None:
        deployment = context.software.deployment(resource.physical_id)
        answer = payload if isinstance(payload, dict) else {}
        if deployment is None or deployment.status != "IN_PROGRESS":
            return None
        if answer.get("deploy_config_id", str(deployment.config_id)) != str(deployment.config_id):
            return None  # The signal answers a config that has since been superseded.
        config = context.software.config(deployment.config_id)
        declared = [output for output in (config.outputs if config else ()) if output["name"] in answer]
        names = [*(output["name"] for output in declared), *SCRIPT_OUTPUTS]
        errors = (output["name"] for output in declared if output.get("error_output"))
        complaints = [f"{name} : {answer[name]}" for name in errors]
        if code := _bad_status(answer):
            complaints.insert(0, f"deploy_status_code : Deployment exited with non-zero status code: {code}")
        resource.data["stopped"] = str(answer.get("deploy_stopped") or "")
        deployment.output_values = {name: answer.get(name) for name in names}
        deployment.status = "FAILED" if complaints else "COMPLETE"
        deployment.status_reason = context.secrets.mask(", ".join(complaints)) or "Outputs received"
        context.software.save(deployment)
        _read_outputs(resource, deployment, context)
        outcome = f"failed ({code})" if code else "failed" if complaints else "succeeded"
        return f"deployment {deployment.id} {outcome}"

    def attribute_names(self, resource: Resource) -> Collection[str]:
        return [*SCRIPT_OUTPUTS, *resource.data.get("outputs", ())]

    def attribute(self, resource: Resource, name: str, selector: Selector) -> Value:
        if "outputs" in resource.data and name not in self.attribute_names(resource):
            hint = suggest(name, self.attribute_names(resource)) or "Declare it under the config's outputs."
            message = "The config of {resource} declares no output {name}."
            raise ProblemError(codes.UNKNOWN_OUTPUT(message, resource=resource.name, name=name, hint=hint))
        return selector.select(resource.attributes.get(name, resource.unresolved))


def _check_server(server: Resource) -> Iterable[Problem]:
    is_nova = server.resource_type.name == "OS::Nova::Server"
    chosen = server.properties.get("user_data_format")
    if is_nova and is_known(chosen) and reveal(chosen) not in (None, "SOFTWARE_CONFIG"):
        message = "The server {name} takes no deployments, because its user_data_format is {value}."
        at, hint = ("properties", "server"), "Set it to SOFTWARE_CONFIG."
        yield codes.CONSTRAINT(message, name=server.name, value=chosen, at=at, hint=hint)


def _is_relayed(deployment: Resource, server: Resource | None) -> bool:
    """Whether Swift carries the config and its answer. Of a server that is not in sight, the answer tells."""
    transport = deployment["signal_transport"]
    if server is None or server.external or "software_config_transport" not in server.properties:
        return bool(transport == TEMP_URL_SIGNAL)
    return transport in (TEMP_URL_SIGNAL, "NO_SIGNAL") and polling.is_chosen(server)


def _applies(source: Config, resource: Resource, action: str) -> bool:
    """A component names its own actions."""
    parts = reveal(source.config)
    if reveal(source.group) == COMPONENT and isinstance(parts, dict):
        return any(action in part.get("actions", ()) for part in parts.get("configs", ()))
    return action in resource["actions"]


def _inputs(source: Config, resource: Resource, context: Context, action: str) -> list[dict[str, Value]]:
    given = dict(opened(resource.properties["input_values"]) or {})
    declared = [
        item | {"value": given.pop(reveal(item["name"]), item.get("default"))} for item in source.inputs
    ]
    given |= {
        "deploy_server_id": resource.properties["server"],
        "deploy_action": action,
        "deploy_stack_id": resource.stack_path,
        "deploy_resource_name": resource.name,
        "deploy_signal_transport": resource["signal_transport"],
    }
    if resource["signal_transport"] == "HEAT_SIGNAL":  # An agent that had the URL too would answer twice.
        given |= {f"deploy_{key}": value for key, value in context.sign_in_for(resource).items()}
    elif resource["signal_transport"] == TEMP_URL_SIGNAL and context.on_real_cloud:
        # Each sending has a container of its own, so that its URL is void once that has gone.
        mailbox = Mailbox(f"{resource.token}-{resource.started_at:%Y%m%d%H%M%S%f}", "signal")
        url = mailboxes.open_for(resource, context, mailbox)
        given |= {"deploy_signal_id": url, "deploy_signal_verb": "PUT"}
    elif resource["signal_transport"] != "NO_SIGNAL":
        given |= {"deploy_signal_id": context.signal_url(resource), "deploy_signal_verb": "POST"}
    return declared + [{"name": name, "type": "String", "value": value} for name, value in given.items()]


def _read_outputs(resource: Resource, deployment: Deployment, context: Context) -> None:
    _take_outputs(resource, deployment.output_values or {}, context)


def _take_outputs(resource: Resource, outputs: dict[str, Value], context: Context) -> None:
    def marked(item: Value) -> Value:
        return Secret(item) if isinstance(item, str) and context.secrets.holds_secret(item) else item

    resource.attributes = transform(outputs, marked)


def _discard_config(deployment: Deployment, context: Context) -> None:
    if derived := context.software.config(deployment.config_id):
        context.software.discard(derived)


def _bad_status(outputs: Mapping[str, Value]) -> Value:
    code = outputs.get("deploy_status_code")
    return code if code and str(code) != "0" else None


def _failure(deployment: Deployment, stopped: str | None) -> Problem:
    outputs, reason = deployment.output_values, deployment.status_reason
    if outputs is None:
        return codes.SCRIPT_NOT_RUN("{reason}", reason=reason or "The deployment was marked as failed.")
    guest = GuestOutput(*map(outputs.get, SCRIPT_OUTPUTS))
    if status := _bad_status(outputs):
        message = "The script exited with status {status}."
        return codes.DEPLOYMENT_FAILED(message, status=status, reason=reason, hint=stopped, guest=guest)
    return codes.DEPLOYMENT_FAILED("The script reported an error: {reason}", reason=reason, guest=guest)
