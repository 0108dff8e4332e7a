"""The engine's state, to search and read. Only the operations that the API uses can change that state."""

from django.contrib import admin

from orchweb.stacks.admin import history, resources, stacks
from orchweb.stacks.models import LocalFlavor, LocalImage, LocalKey, LocalQuota

__all__ = ["history", "resources", "stacks"]

# The local cloud's catalogue is no state of the engine's, so it is edited like any other table.
admin.site.register(LocalFlavor, list_display=("name", "vcpus", "ram", "disk"))
admin.site.register([LocalImage, LocalKey])
admin.site.register(LocalQuota, list_display=("name", "limit"))
