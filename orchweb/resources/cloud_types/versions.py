"""What a resource asks for that only a newer cloud has."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from orchweb.cloud.protocol import Cloud, Service, version_of
from orchweb.hot import codes
from orchweb.hot.diagnostics.source import Path
from orchweb.hot.problems import Problem, ProblemError
from orchweb.resources.resource import Resource


class Feature(Struct, frozen=True):
    subject: str
    """What is asked for, as the start of a sentence."""
    service: Service
    microversion: str
    at: Path
    """Where it is asked for, inside the resource's definition."""


class VersionedType:
    """The part of a cloud type that lets a plan refuse what its cloud is too old for."""

    def features(self, resource: Resource) -> Iterable[Feature]:
        """What the resource asks for that an older cloud lacks. Any part of a property may be unknown."""
        return ()


def offers(cloud: Cloud, service: Service, microversion: str) -> bool:
    newest = cloud.newest_microversion(service)
    return newest is None or version_of(newest) >= version_of(microversion)


def lacking(cloud: Cloud, features: Iterable[Feature]) -> Iterator[Problem]:
    """Raises `CloudError`."""
    for feature in features:
        if not offers(cloud, feature.service, feature.microversion):
            yield codes.CLOUD_TOO_OLD(
                "{subject} needs microversion {needed} of the {service} API, and this cloud has {newest}.",
                subject=feature.subject,
                needed=feature.microversion,
                service=feature.service.name,
                newest=cloud.newest_microversion(feature.service),
                at=feature.at,
            )


def require(cloud: Cloud, features: Iterable[Feature]) -> None:
    if problems := list(lacking(cloud, features)):
        raise ProblemError(*problems)
