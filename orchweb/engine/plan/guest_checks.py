"""Refuses, before anything is built on a real cloud, what it lacks or its guests could never reach."""

from collections.abc import Callable, Iterator
from itertools import filterfalse

from orchweb.cloud.protocol import OBJECT_STORE, ObjectKind, Service
from orchweb.engine.diagnose import diagnose, without_secrets
from orchweb.engine.plan.compare import ChangeAction
from orchweb.engine.plan.validate import Validation
from orchweb.engine.state import ResourceState
from orchweb.hot import codes
from orchweb.hot.diagnostics.report import Diagnostic
from orchweb.hot.problems import Problem
from orchweb.hot.values import reveal

_TRANSPORTS = {
    "software_config_transport": ["POLL_SERVER_CFN", "POLL_SERVER_HEAT", "POLL_TEMP_URL"],
    "signal_transport": ["CFN_SIGNAL", "HEAT_SIGNAL", "NO_SIGNAL", "TEMP_URL_SIGNAL", "TOKEN_SIGNAL"],
}
"""The others need Zaqar."""


def guest_diagnostics(
    validation: Validation, loopback_url: str | None, offers: Callable[[Service], bool]
) -> list[Diagnostic]:
    """`loopback_url` is the address that guests would be given, if they could not reach it."""
    built, found, cut_off = set(validation.root.walk()), [], []
    users: dict[Service, list[tuple[ResourceState, bool]]] = {}
    policy_url = loopback_url if any(state.resource_type.defers_signals for state in built) else None
    for node, prepared in validation.prepared.items():
        state = node.state
        if state.external or prepared.change.action is ChangeAction.KEEP:
            continue
        is_certain = node.certain and state in built
        found += [_shown(problem, state, is_certain) for problem in _transports(state)]
        found += [
            _shown(problem, state, False) for problem in state.resource_type.dead_ends(state, policy_url)
        ]
        if loopback_url and state.resource_type.needs_guest(state):
            cut_off.append((state, is_certain))
        for service in _services(state):
            users.setdefault(service, []).append((state, is_certain))
    for service in filterfalse(offers, users):
        state, is_certain = max(users[service], key=lambda pair: pair[1])
        found.append(_shown(_not_offered(state, service), state, is_certain))
    if loopback_url and cut_off:  # One setting is the cause, however many resources it would stall.
        state, is_certain = max(cut_off, key=lambda pair: pair[1])
        found.append(_shown(_unreachable(state, loopback_url), state, is_certain))
    return [without_secrets(diagnostic, validation.secrets) for diagnostic in found]


def _shown(problem: Problem, state: ResourceState, is_certain: bool) -> Diagnostic:
    return diagnose(problem if is_certain else problem.as_warning(), state.stack, state)


def _transports(state: ResourceState) -> Iterator[Problem]:
    if (name := state.resource_type.guest_transport(state)) is None:
        return
    if isinstance(chosen := reveal(state.properties.get(name)), str) and chosen not in _TRANSPORTS[name]:
        yield codes.UNSUPPORTED_FEATURE(
            "On a real cloud, orchweb cannot honour the transport {value}.",
            value=state.properties[name],
            at=("properties", name),
            hint=f"Use {_TRANSPORTS[name][0]}.",
        )


def _services(state: ResourceState) -> Iterator[Service]:
    if isinstance(kind := getattr(state.resource_type, "object_kind", None), ObjectKind):
        yield kind.route.service
    if state.resource_type.uses_swift(state):
        yield OBJECT_STORE


def _not_offered(state: ResourceState, service: Service) -> Problem:
    if service is not OBJECT_STORE or not state.resource_type.uses_swift(state):
        message = "{name} needs the service {service}, which the cloud does not offer in this region."
        return codes.UNSUPPORTED_FEATURE(message, name=state.name, service=service.name, at=("type",))
    transport = state.resource_type.guest_transport(state)
    return codes.UNSUPPORTED_FEATURE(
        "{name} needs a temporary URL, but the cloud offers no object store.",
        name=state.name,
        at=("properties", transport) if transport in state.properties else (),
        hint="Use the default transports, and a WaitCondition in the place of a SwiftSignal.",
    )


def _unreachable(state: ResourceState, url: str) -> Problem:
    return codes.GUESTS_CUT_OFF(
        "{name} needs servers to reach orchweb, but they would be sent to {url}, their own loopback.",
        name=state.name,
        url=url,
        hint="The operator must set ORCHWEB_PUBLIC_URL to an address that the cloud's servers can reach. "
        "If the cloud has Swift, the transports POLL_TEMP_URL and TEMP_URL_SIGNAL need none.",
    )
