"""The built-in cloud. Its servers are simulated, but the scripts deployed to them really run.

That is the work of `guest`, which needs POSIX. The cloud itself loads on any system.
"""

from orchweb.cloud.local.catalogue import LocalCatalogue
from orchweb.cloud.local.cloud import LocalCloud

__all__ = ["LocalCatalogue", "LocalCloud"]
