"""Records who did what. Call it in the transaction that does the deed, and name no secret."""

from orchweb.accounts.models import AuditAction, AuditEntry, Membership

__all__ = ["AuditAction", "record"]

LONGEST_SUBJECT = 1_000


def record(actor: Membership, deed: AuditAction, subject: object) -> None:
    AuditEntry.objects.create(
        username=actor.user.username,
        project_id=actor.project_id,
        deed=deed,
        subject=str(subject)[:LONGEST_SUBJECT],
    )
