"""The built-in cloud. Its servers are simulated, but the scripts deployed to them really run."""

from orchweb.cloud.local.catalogue import LocalCatalogue
from orchweb.cloud.local.cloud import LocalCloud
from orchweb.cloud.local.guest import Guest, stop_scripts
from orchweb.cloud.local.hook import Job, Outcome
from orchweb.cloud.local.policy import ScriptPolicy
from orchweb.cloud.sandbox import ScriptLimits

__all__ = [
    "Guest",
    "Job",
    "LocalCatalogue",
    "LocalCloud",
    "Outcome",
    "ScriptLimits",
    "ScriptPolicy",
    "stop_scripts",
]
