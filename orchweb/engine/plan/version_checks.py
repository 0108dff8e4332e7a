"""Refuses, before anything is built on a real cloud, what that cloud is too old for."""

from collections.abc import Iterator

from orchweb.cloud.protocol import Cloud
from orchweb.engine.diagnose import diagnose, without_secrets
from orchweb.engine.plan.compare import ChangeAction
from orchweb.engine.plan.validate import Validation
from orchweb.hot.diagnostics.report import Diagnostic
from orchweb.resources.cloud_types.versions import VersionedType, lacking


def version_diagnostics(validation: Validation, cloud: Cloud) -> Iterator[Diagnostic]:
    """Raises `CloudError`."""
    built = set(validation.root.walk())
    for node, prepared in validation.prepared.items():
        state = node.state
        if prepared.change.action is ChangeAction.KEEP or not isinstance(state.resource_type, VersionedType):
            continue
        is_certain = node.certain and state in built
        for problem in lacking(cloud, state.resource_type.features(state)):
            found = diagnose(problem if is_certain else problem.as_warning(), state.stack, state)
            yield without_secrets(found, validation.secrets)
