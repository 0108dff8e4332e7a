"""Values for the parameters that are given only at a deploy, such as passwords."""

import re
from collections.abc import Iterator
from contextlib import suppress
from zlib import crc32

from orchweb.hot.constraints import AllowedValues, Checking, Length, Modulo, Range, first_broken
from orchweb.hot.conversions import PARAMETER_CONVERSIONS
from orchweb.hot.limits import Limits
from orchweb.hot.template.parameters import Parameter
from orchweb.hot.values import Value
from orchweb.resources.stand_ins.made_up import made_up

_TYPES = {"number": "integer", "json": "map", "comma_delimited_list": "list"}
_WORDS = (
    *("standin", "Standin1", "STANDIN", "1", "192.0.2.1", "192.0.2.0/24", "fa:16:3e:00:00:01"),
    *("stand-in.invalid", "stand-in.invalid.", "user@stand-in.invalid", "2999-01-01T00:00:00", "UTC"),
)
"""Of the forms that patterns and custom constraints most often ask for."""
_HOSTS = {"cidr": "0/24", "gateway": "1", "poolstart": "10", "poolend": "200"}
_OF_A_SUBNET = re.compile(f"(.*?)({'|'.join(_HOSTS)})(ip)?")
"""Parameters whose names begin alike describe one subnet, and must agree."""


def plausible_value(parameter: Parameter, limits: Limits) -> Value:
    """One that meets the parameter's constraints, and always the same. None if none is found."""
    return next((value for value in _candidates(parameter) if is_accepted(parameter, value, limits)), None)


def is_accepted(parameter: Parameter, value: Value, limits: Limits) -> bool:
    with suppress(ValueError, KeyError):
        converted = PARAMETER_CONVERSIONS[str(parameter.type)](value)
        return not first_broken(parameter.constraints, converted, "", Checking(limits))
    return False


def _candidates(parameter: Parameter) -> Iterator[Value]:
    lengths = [0]
    for constraint in parameter.constraints:
        if isinstance(constraint, AllowedValues):
            yield from constraint.allowed
        elif isinstance(constraint, Length):
            lengths += (min(int(bound), 10_000) for bound in (constraint.min, constraint.max) if bound)
    if parameter.type == "string" and (
        found := _OF_A_SUBNET.fullmatch(parameter.name.lower().replace("_", ""))
    ):
        yield f"10.254.{crc32(found[1].encode()) % 256}.{_HOSTS[found[2]]}"
    yield made_up(parameter.name, _TYPES.get(parameter.type or "", parameter.type or ""), parameter.name)
    for constraint in parameter.constraints:
        if isinstance(constraint, Modulo):
            yield constraint.offset + constraint.step
        elif isinstance(constraint, Range) and not isinstance(constraint, Length):
            yield from (bound for bound in (constraint.min, constraint.max) if bound is not None)
    for length in lengths:
        if parameter.type == "string":
            yield from (word.ljust(length, word[-1])[: length or None] for word in _WORDS)
        elif parameter.type == "comma_delimited_list":
            yield [f"standin{index}" for index in range(length)]
