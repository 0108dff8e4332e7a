"""The kinds of object that Keystone keeps, and that other services' types name."""

from orchweb.cloud.protocol import ObjectKind, Route, Service

SERVICE = Service("identity")

PROJECT = ObjectKind("project", Route(SERVICE, "projects", "project", searchable=("name",)), is_given=True)
"""It checks no constraint, since only an administrator may look a project up."""
