from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone

from orchweb.cli.errors import CannotRunError
from orchweb.cli.server.database import require_no_worker
from orchweb.stacks.models import Worker


def test_a_silent_worker_is_waited_for_as_long_as_it_may_still_be_stopping(backend, settings):
    with transaction.atomic():
        Worker.objects.all().delete()
        Worker.objects.create(name="stopping", seen_at=timezone.now() - timedelta(minutes=5))
        settings.STOP_SECONDS = 600
        with pytest.raises(CannotRunError, match="The worker stopping is alive"):
            require_no_worker()
        settings.STOP_SECONDS = 10
        require_no_worker()
        transaction.set_rollback(True)
