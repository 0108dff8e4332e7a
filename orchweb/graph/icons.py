"""What tells a resource at a glance: the icon of its family, and the fact that a person looks for."""

from collections.abc import Callable

from orchweb.hot.values import Value, masked
from orchweb.resources.base import ResourceType
from orchweb.resources.families import Family, family_by_name, headline


def _ring(x: float, y: float, radius: float) -> str:
    half = f"a{radius} {radius} 0 1 0 "
    return f"M{x - radius:g} {y}{half}{2 * radius} 0{half}{-2 * radius} 0"


_DISC = _ring(8, 8, 6.5)
_SHEET = "M3 1.5h6.5L13 5v9.5H3zM9.5 1.5V5H13"

ICONS = {
    Family.SERVER: "M2 2.5h12V7H2zM2 9h12v4.5H2zM4.5 4.75h.1M4.5 11.25h.1M8.5 4.75h3M8.5 11.25h3",
    Family.NETWORK: "M6 1.5h4v3.5H6zM1.5 11h4v3.5h-4zM10.5 11h4v3.5h-4zM8 5v3M3.5 11V8h9v3",
    Family.SUBNET: f"M1 5h14M4 5v4.5M12 5v4.5M8 5V2{_ring(4, 11.5, 2)}{_ring(12, 11.5, 2)}",
    Family.PORT: "M2 3.5h12v7h-3v2.5H5v-2.5H2zM5.5 3.5V6M8 3.5V6M10.5 3.5V6",
    Family.ROUTER: f"{_DISC}M5 6.2h6L9.3 4.5M11 9.8H5l1.7 1.7",
    Family.ADDRESS: f"M8 14.5Q3 9.5 3 6.5a5 5 0 0 1 10 0q0 3-5 8z{_ring(8, 6.3, 1.6)}",
    Family.FIREWALL: "M8 1.5l5.5 2v4c0 3.3-2.3 5.7-5.5 7c-3.2-1.3-5.5-3.7-5.5-7v-4zM8 1.5v13",
    Family.BALANCER: f"{_ring(8, 3.5, 2)}M8 5.5V14M8 7L2.5 13M8 7l5.5 6M2.2 10.3v3h3M13.8 10.3v3h-3",
    Family.LINK: "M6.5 5H4.5a3 3 0 0 0 0 6h2M9.5 5h2a3 3 0 0 1 0 6h-2M5.5 8h5",
    Family.DNS: f"{_DISC}M1.5 8h13M8 1.5c-3.7 3.5-3.7 9.5 0 13c3.7-3.5 3.7-9.5 0-13",
    Family.VOLUME: "M1.5 9l2.2-6h8.6l2.2 6v4h-13zM1.5 9h13M11.5 11h.1M9.3 11h.1",
    Family.STORAGE: "M1.5 2.5h13v3h-13zM2.7 5.5v8h10.6v-8M6.3 8.5h3.4",
    Family.DATABASE: "M3 3.5c0-2.6 10-2.6 10 0s-10 2.6-10 0v9c0 2.6 10 2.6 10 0v-9M3 8c0 2.6 10 2.6 10 0",
    Family.IMAGE: f"{_DISC}{_ring(8, 8, 1.6)}M4 7a4.2 4.2 0 0 1 3-3",
    Family.KEY: f"{_ring(4.8, 11.2, 3)}M7 9l7-7M12 4l2 2M9.7 6.3l1.6 1.6",
    Family.IDENTITY: f"{_ring(8, 5, 3)}M2.5 14.5c0-5.3 11-5.3 11 0",
    Family.CONFIG: f"{_SHEET}M5.5 8.3h5M5.5 11.3h3.5",
    Family.DEPLOYMENT: "M1.5 2.5h13v11h-13zM4.3 6l2.2 2l-2.2 2M8.5 10.5h3",
    Family.WAIT: "M3.5 1.5h9M3.5 14.5h9M4.7 1.5v2.8l6.6 7.4v2.8M11.3 1.5v2.8l-6.6 7.4v2.8",
    Family.ALARM: "M2.5 11.5L4 9.3V6a4 4 0 0 1 8 0v3.3l1.5 2.2zM6.7 14h2.6",
    Family.MESSAGE: "M1.5 3.5h13v9h-13zM1.5 4.2L8 9l6.5-4.8",
    Family.POLICY: f"M1.5 4.5h2M7.5 4.5h7M1.5 11.5h7M12.5 11.5h2{_ring(5.5, 4.5, 2)}{_ring(10.5, 11.5, 2)}",
    Family.VALUE: "M4.5 2.5h-2v11h2M11.5 2.5h2v11h-2M6 6.5h4M6 9.5h4",
    Family.STACK: "M8 1.7L14.5 5L8 8.3L1.5 5zM1.5 8.2L8 11.5l6.5-3.3M1.5 11.2L8 14.5l6.5-3.3",
    Family.GROUP: "M2 2h4.7v4.7H2zM9.3 2H14v4.7H9.3zM2 9.3h4.7V14H2zM9.3 9.3H14V14H9.3z",
    Family.OTHER: "M8 1.5l5.7 3.2v6.6L8 14.5l-5.7-3.2V4.7zM2.3 4.7L8 8l5.7-3.3M8 8v6.5",
}
"""Each is the stroke of an SVG path, 16 units square."""


def family_of(resource_type: ResourceType) -> Family:
    return resource_type.family or family_by_name(resource_type.name)


def fact_of(
    resource_type: ResourceType, attributes: Value, properties: Value, mask: Callable[[str], str]
) -> str:
    """What is marked secret is masked here, and `mask` finds the secrets in the rest."""
    pieces = masked(headline(resource_type.headlines, attributes, properties))
    fact = "".join(f"{piece:g}" if isinstance(piece, float) else str(piece) for piece in pieces)
    return fact and mask(fact)
