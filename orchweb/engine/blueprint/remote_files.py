"""Fetches the URLs that templates name, from the hosts that the operator allows and from no others."""

import logging
import time
from threading import Thread
from urllib.parse import urljoin

from msgspec.structs import replace

from orchweb import config
from orchweb.engine.blueprint.model import Blueprint
from orchweb.hot.collect import collect
from orchweb.hot.limits import Limits

HOSTS = "ORCHWEB_TEMPLATE_HOSTS"
MAX_REDIRECTS = 5

log = logging.getLogger(__name__)


def is_allowed(url: str) -> bool:
    return config.allows_url(HOSTS, url)


def fetch(url: str, limits: Limits) -> bytes | None:
    """None if the URL is not allowed, or cannot be had in time.

    A file that is too large comes back one byte over the limit, for validation to refuse by name.
    """
    if not is_allowed(url):
        return None
    answer: list[bytes | None] = []
    # A socket's timeout restarts with every byte, and does not cover looking up the host.
    download = Thread(target=lambda: answer.append(_download(url, limits)), daemon=True)
    download.start()
    download.join(limits.fetch_seconds)
    return answer[0] if answer else None


def _download(url: str, limits: Limits) -> bytes | None:
    import http.client  # These two are slow to import, and most templates name no URL.
    import urllib.request

    # With no handler for redirects or errors, every response comes back here as it is.
    opener = urllib.request.OpenerDirector()
    for handler in (urllib.request.ProxyHandler, urllib.request.HTTPHandler, urllib.request.HTTPSHandler):
        opener.add_handler(handler())
    deadline, target = time.monotonic() + limits.fetch_seconds, url
    try:
        for _ in range(MAX_REDIRECTS + 1):
            with opener.open(target, timeout=limits.fetch_seconds) as response:
                if response.status == 200:
                    content = bytearray()
                    while chunk := response.read1(min(65_536, limits.file_bytes + 1 - len(content))):
                        content += chunk
                        if time.monotonic() > deadline:
                            raise TimeoutError("it took too long")
                    if response.length and len(content) <= limits.file_bytes:
                        raise ValueError("the answer was cut short")
                    return bytes(content)
                if response.status not in (301, 302, 303, 307, 308):
                    raise ValueError(f"the answer was HTTP {response.status}")
                if not is_allowed(target := urljoin(target, response.headers.get("Location"))):
                    raise ValueError(f"it redirects to a host that is not in {HOSTS}")
        raise ValueError("it redirects too often")
    except (OSError, ValueError, http.client.HTTPException) as error:
        log.warning("Could not fetch %r: %s.", url.partition("?")[0], error)
        return None


def with_remote_files(blueprint: Blueprint, limits: Limits) -> Blueprint:
    """Add the allowed URLs that the files refer to, so that a run, a retry or a rollback fetches nothing."""
    if not config.words(HOSTS):
        return blueprint
    deadline = time.monotonic() + limits.fetch_seconds

    def read(name: str) -> bytes | None:
        left = deadline - time.monotonic()
        return fetch(name, replace(limits, fetch_seconds=left)) if left > 0 else None

    environments = [*blueprint.environments, *blueprint.operator_environments]
    bundle = collect(
        read, blueprint.template, environments, limits, known=blueprint.files, relative=blueprint.relative
    )
    return replace(blueprint, files=bundle.files)
