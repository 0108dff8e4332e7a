"""Has a worker do what the Inspect form asks, so that no request waits for Heat.

The form is stored as it was sent, and the worker binds it again. Its errors go back the same way.
"""

import logging
from datetime import timedelta
from functools import partial
from uuid import UUID

from django.core.exceptions import NON_FIELD_ERRORS
from django.utils import timezone

from orchweb.accounts.models import Membership
from orchweb.database import OUTAGES
from orchweb.inspections import operations
from orchweb.inspections.jobs import call_for, claim, if_free, reading_threads
from orchweb.stacks.models import Stack
from orchweb.stacks.operations import RefusedError
from orchweb.stacks.workers.queue import send
from orchweb.stacks.workers.tasks import task
from orchweb.web.forms.inspections import InspectForm
from orchweb.web.models import PendingInspection, SavedForm
from orchweb.web.uploads import receiving

logger = logging.getLogger(__name__)

INSPECT = "orchweb.inspect"
KEPT_FOR = timedelta(hours=1)
_CREDENTIALS = ("clouds_yaml", "token")
_SAVED_AS = "saved_as"


def cloud_names(actor: Membership) -> list[str]:
    return list(actor.project.clouds.values_list("name", flat=True))


def begin(actor: Membership, form: InspectForm, saved_as: UUID | None) -> PendingInspection:
    """The form that is `saved_as` this key is forgotten once there is a copy, which then has its files."""
    fields = {name: form.data[name] for name in form.fields if name in form.data} | form.packed
    fields |= {_SAVED_AS: str(saved_as)} if saved_as else {}
    pending = PendingInspection.objects.create(member=actor, fields=fields)
    send(INSPECT, str(pending.pk))
    return pending


def _bound(pending: PendingInspection) -> InspectForm:
    return InspectForm(cloud_names(pending.member), receiving.kept_in(pending.fields), pending.fields)


def refused_form(pending: PendingInspection, errors: dict[str, list[str]]) -> InspectForm:
    """The form as it was sent, but for its credentials."""
    (form := _bound(pending)).errors.clear()
    for name, messages in errors.items():
        for message in messages:
            form.add_error(None if name == NON_FIELD_ERRORS else name, message)
    return form


def call_for_due(**signal: object) -> None:
    call_for(INSPECT, PendingInspection.objects.filter(sent_at__gt=timezone.now() - KEPT_FOR))


def forget_old(**signal: object) -> None:
    PendingInspection.objects.filter(sent_at__lt=timezone.now() - KEPT_FOR).delete()


@task(INSPECT)
def inspect(pending_id: str) -> None:
    if_free(reading_threads, partial(_carry_out, UUID(pending_id)))


def _carry_out(pending_id: UUID) -> None:
    row = PendingInspection.objects.filter(pk=pending_id)
    if (pending := claim(row)) is None:
        return
    form, stack = _bound(pending), None
    try:
        stack = _read(pending.member, form) if form.is_valid() else None
    except OUTAGES:
        raise
    except Exception as error:
        logger.exception("An inspection broke down.")
        form.add_error(None, operations.our_fault(error))
    if stack:
        SavedForm.objects.filter(member=pending.member, key=pending.fields.get(_SAVED_AS)).delete()
        row.update(due_at=None, fields={}, copy_id=stack.pk)
    else:
        fields = {name: text for name, text in pending.fields.items() if name not in _CREDENTIALS}
        row.update(
            due_at=None, fields=fields, errors={name: list(said) for name, said in form.errors.items()}
        )


def _read(actor: Membership, form: InspectForm) -> Stack | None:
    from orchweb.heat.access import Access
    from orchweb.heat.client import HeatError
    from orchweb.heat.inspection.fetch import read

    data = form.cleaned_data
    try:
        if data["clouds_yaml"].strip() and not data["cloud"]:
            given = Access.of_clouds_yaml(data["clouds_yaml"], data["entry"])
        else:
            given = Access(None, data["endpoint"], data["token"])
        access = {} if data["cloud"] else given.to_json()
        reading = read(operations.connect(actor.project_id, data["cloud"], access), data["stack"])
        checkout = None
        if form.attachments.files and (checkout := form.checkout_for(reading)) is None:
            return None
        return operations.save(
            actor, reading, checkout, cloud=data["cloud"], access=access, keeps_checkout=data["keep"]
        )
    except (HeatError, RefusedError) as error:
        form.add_error(None, str(error))
        return None
