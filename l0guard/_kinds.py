"""The table of kinds."""

from __future__ import annotations

from types import MappingProxyType
from typing import NamedTuple

from . import _native


class Kind(NamedTuple):
    """A row of the table. `l0guard/kinds.h` explains shapes and roles."""

    number: int
    function: str
    shape: str
    role: str


KINDS = MappingProxyType({name: Kind(*row) for name, row in _native.KINDS.items()})


def kind_named(name: str) -> Kind:
    if not isinstance(name, str):
        raise TypeError(f"a kind is a str such as 'event', not {type(name).__name__}")
    if name not in KINDS:
        raise ValueError(f"unknown kind {name!r}; the kinds are {', '.join(sorted(KINDS))}")
    return KINDS[name]
