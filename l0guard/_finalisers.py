"""Python's callables as the library's finalisers.

The library decides when each runs, and what a cancel takes and waits for. It tells finalisers apart by address, and
Python by equality, so callables that are equal are given to it as one object.
"""

from __future__ import annotations

import _thread
from collections.abc import Callable, Hashable
from contextlib import suppress

from . import _native

Finaliser = Callable[[], object]


def _bucket_of(finaliser: Finaliser) -> Hashable:
    with suppress(TypeError):
        return hash(finaliser)
    return None


class _Equals:
    """Equal callables, oldest first: one for each time that the library has this object."""

    def __init__(self, owner: Finalisers, finaliser: Finaliser) -> None:
        self.owner = owner
        self.example = finaliser
        self.bucket = _bucket_of(finaliser)
        self.waiting: list[Finaliser] = []

    def __call__(self) -> None:
        try:
            self.owner.take_newest(self)()
        except BaseException as error:
            if (errors := self.owner.errors.get(_thread.get_ident())) is None:
                raise
            error.__context__ = error.__context__ or (errors[-1] if errors else None)
            errors.append(error)


class Finalisers:
    def __init__(self, native: _native.Guard) -> None:
        self._native = native
        self._buckets: dict[Hashable, tuple[_Equals, ...]] = {}
        # For changes, none of which is made in a forked child. Each thread that drains keeps its errors apart.
        self._lock = _thread.RLock()
        self.errors: dict[int, list[BaseException]] = {}

    def __bool__(self) -> bool:
        return bool(self._buckets)

    def _equals_of(self, finaliser: Finaliser) -> _Equals:
        known = self._buckets.get(_bucket_of(finaliser), ())
        equal = (each for each in known if each.example is finaliser or each.example == finaliser)
        return next(equal, None) or _Equals(self, finaliser)

    def add(self, finaliser: Finaliser) -> bool:
        with self._lock:
            equals = self._equals_of(finaliser)
            if not self._native.add_finaliser(equals):
                return False
            if not equals.waiting:
                self._buckets[equals.bucket] = (*self._buckets.get(equals.bucket, ()), equals)
            equals.waiting.append(finaliser)
            return True

    def cancel(self, finaliser: Finaliser) -> bool:
        equals = self._equals_of(finaliser)
        if cancelled := self._native.cancel_finaliser(equals):
            self.take_newest(equals)
        return cancelled

    def take_newest(self, equals: _Equals) -> Finaliser:
        with self._lock:
            if len(equals.waiting) == 1:
                if others := tuple(each for each in self._buckets[equals.bucket] if each is not equals):
                    self._buckets[equals.bucket] = others
                else:
                    del self._buckets[equals.bucket]
            return equals.waiting.pop()
