"""Which cloud a stack is built on."""

from django.conf import settings

from orchweb.cloud.local import LocalCloud


def local_cloud(project_id: str) -> LocalCloud:
    return LocalCloud(settings.DATA_DIR / "local-cloud", project_id)
