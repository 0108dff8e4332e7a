"""Add, test, choose and remove a project's clouds."""

import re
from typing import TYPE_CHECKING

from django.db import transaction
from django.dispatch import Signal
from msgspec import structs

from orchweb.accounts import audit
from orchweb.accounts.models import AuditAction, Membership, Project
from orchweb.cloud.openstack.account import AccountError, read_account
from orchweb.cloud.protocol import CloudError
from orchweb.hot.diagnostics.spelling import listed, suggest
from orchweb.resources.catalogue import object_kinds
from orchweb.stacks.clouds import connect, default_cloud
from orchweb.stacks.models import LOCAL, CloudAccount, Stack
from orchweb.stacks.operations.errors import BusyError, ForbiddenError, InvalidError, UnsupportedError
from orchweb.stacks.operations.guard import require_writer

if TYPE_CHECKING:
    from orchweb.cloud.openstack.probe import Finding

CLOUD_NAME = re.compile(r"[a-zA-Z0-9][a-zA-Z0-9_.-]{0,63}")
HEAT = "orchestration"
"""No type calls it, but the dashboard inspects the stacks of an added cloud."""

cloud_saved = Signal()
"""Sent in the transaction that adds or renews a `cloud`, with `is_new`, `has_moved` and `has_heat`."""


def cloud_names(actor: Membership) -> list[str]:
    return [LOCAL, *actor.project.clouds.values_list("name", flat=True)]


def choose_cloud(actor: Membership, name: str | None) -> str:
    """The cloud that is named, else the project's default."""
    if not name:
        return default_cloud(actor.project_id)
    if name not in (known := cloud_names(actor)):
        raise InvalidError(f"This project has no cloud named {name[:100]}. {suggest(name, known, 'clouds')}")
    return name


def lock_clouds(actor: Membership) -> None:
    """Until the transaction ends, none of the project's clouds is changed, and no stack is put on one."""
    Project.objects.select_for_update(no_key=True).get(pk=actor.project_id)


def add_cloud(
    actor: Membership,
    clouds_yaml: str,
    *,
    name: str = "",
    entry: str = "",
    replace: bool = False,
    password: str = "",
    cacert: str = "",
    by_operator: bool = False,
) -> CloudAccount:
    """Store an entry of a clouds.yaml, if it signs in. With `replace`, it may renew a cloud's credentials.

    The operator allows the hosts that the cloud has now. Anyone else's renewal keeps those it had.
    """
    require_admin(actor)
    try:
        entry, account = read_account(clouds_yaml, entry, name, password=password, cacert=cacert)
    except AccountError as error:
        raise InvalidError(str(error)) from None
    is_guessed = replace and not name
    name = _renewed_by(actor, entry, account.auth_url, account.region) if is_guessed else name or entry
    if name == LOCAL or not CLOUD_NAME.fullmatch(name):
        rule = f"Use up to 64 letters, digits, dots, dashes or underscores, and not {LOCAL}."
        raise InvalidError(f"{name[:100]!r} cannot be the name of a cloud. {rule}")
    from orchweb.cloud.openstack.cloud import OpenStackCloud  # slow to import
    from orchweb.cloud.openstack.probe import hosts_of

    earlier = actor.project.clouds.filter(name=name).first()
    try:
        if by_operator:
            services = {kind.route.service.name for kind in object_kinds()}
            account = structs.replace(account, hosts=hosts_of(account, {*services, HEAT}))
        elif earlier:
            account = structs.replace(account, hosts=earlier.allowed_hosts)
        client = OpenStackCloud(account).client
        tenant_id, has_heat = client.project_id, bool(client.urls_of(HEAT))
    except CloudError as error:
        raise InvalidError(f"The cloud was not added. {error.in_full}") from None
    with transaction.atomic():
        lock_clouds(actor)
        row = actor.project.clouds.filter(name=name).first() or CloudAccount(project=actor.project, name=name)
        if row.pk and not replace:
            raise InvalidError(f"This project has a cloud named {name}. Choose another name, or replace it.")
        is_new, has_moved = row.pk is None, (row.tenant_id, row.region) != (tenant_id, account.region)
        if has_moved:
            _require_unused(actor, name, "be pointed at another project or region")
            if is_guessed:
                raise InvalidError(
                    f"These credentials are for another project or region than {name}. Name the cloud."
                )
        row.auth_url, row.region, row.tenant_id = account.auth_url, account.region, tenant_id
        row.credentials = structs.asdict(account)
        action = AuditAction.RENEWED_CLOUD if row.pk else AuditAction.ADDED_CLOUD
        allowing = f", allowing {', '.join(account.hosts)}" if by_operator else ""
        audit.record(actor, action, f"{name} at {row.auth_url}{allowing}")
        row.save()
        cloud_saved.send(None, cloud=row, is_new=is_new, has_moved=has_moved, has_heat=has_heat)
    return row


def _renewed_by(actor: Membership, entry: str, auth_url: str, region: str) -> str:
    """Horizon calls every cloud `openstack`, so an address counts for more than a file's own name."""
    clouds = actor.project.clouds.order_by("name")
    there = list(clouds.filter(auth_url=auth_url, region=region).values_list("name", flat=True))
    if len(there) == 1:
        return there[0]
    if entry in there or (not there and clouds.filter(name=entry).exists()):
        return entry
    if there:
        raise InvalidError(f"Several clouds are at {auth_url}: {', '.join(there)}. Name the one to renew.")
    raise InvalidError(f"No cloud of this project is at {auth_url}. Name the one to renew.")


def probe_cloud(actor: Membership, name: str) -> "list[Finding]":
    """Sign in afresh, since a token that is held would outlive a changed password."""
    from orchweb.cloud.openstack.probe import probe  # slow to import

    require_writer(actor)
    return probe(connect(account_named(actor, name), afresh=True).client, object_kinds())


@transaction.atomic
def set_default_cloud(actor: Membership, name: str) -> None:
    require_admin(actor)
    lock_clouds(actor)
    name = choose_cloud(actor, name)
    actor.project.clouds.update(is_default=False)
    actor.project.clouds.filter(name=name).update(is_default=True)
    audit.record(actor, AuditAction.CHOSE_CLOUD, name)


@transaction.atomic
def remove_cloud(actor: Membership, name: str) -> None:
    """If the cloud was the default, the local cloud is that again."""
    require_admin(actor)
    lock_clouds(actor)
    row = account_named(actor, name)
    _require_unused(actor, name, "be removed")
    row.delete()
    audit.record(actor, AuditAction.REMOVED_CLOUD, name)


def require_admin(actor: Membership) -> None:
    if not actor.is_admin:
        message = "Your role in this project does not allow changes to its clouds. An admin's does."
        raise ForbiddenError(message)


def account_named(actor: Membership, name: str) -> CloudAccount:
    if (row := actor.project.clouds.filter(name=choose_cloud(actor, name)).first()) is None:
        raise UnsupportedError(f"The cloud {LOCAL} is built in: it has no connection, and cannot be removed.")
    return row


def _require_unused(actor: Membership, name: str, change: str) -> None:
    users = Stack.objects.visible_to(actor).roots().live().filter(cloud=name).order_by("name")
    if names := list(users.values_list("name", flat=True)):
        raise BusyError(f"The cloud {name} cannot {change} while stacks are on it: {listed(names)}.")
