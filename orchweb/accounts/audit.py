"""Records who did what. Call `record` in the transaction that does the thing, and name no secret."""

from orchweb.accounts.models import AuditAction, AuditEntry, Membership

__all__ = ["AuditAction", "record"]

LONGEST_SUBJECT = 1_000


def record(actor: Membership, action: AuditAction, subject: object) -> None:
    AuditEntry.objects.create(
        username=actor.user.username,
        project_id=actor.project_id,
        deed=action,
        subject=str(subject)[:LONGEST_SUBJECT],
    )
