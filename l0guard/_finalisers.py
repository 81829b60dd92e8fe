"""A guard's Python finalisers."""

from __future__ import annotations

import itertools
from collections import deque
from collections.abc import Callable
from contextlib import suppress

Finaliser = Callable[[], object]


class Finalisers:
    """A stack from which any one can be taken out in constant time. Each step is atomic, so it needs no lock."""

    def __init__(self) -> None:
        self._counter = itertools.count()
        self._waiting: dict[int, Finaliser] = {}
        self._numbers: dict[Finaliser, deque[int]] = {}  # only a shortcut: not every callable has a hash

    def add(self, finaliser: Finaliser) -> None:
        number = next(self._counter)
        self._waiting[number] = finaliser
        with suppress(TypeError):
            self._numbers.setdefault(finaliser, deque()).append(number)

    def remove(self, finaliser: Finaliser) -> bool:
        """Takes out the oldest that is equal to it, if there is one."""
        with suppress(TypeError, LookupError):
            numbers = self._numbers[finaliser]
            number = numbers.popleft()
            if not numbers:
                self._numbers.pop(finaliser, None)
            if self._waiting.pop(number, None) is not None:
                return True
        equal = (number for number, each in self._waiting.copy().items() if each == finaliser)
        return any(self._waiting.pop(number, None) is not None for number in equal)

    def take_newest(self) -> Finaliser | None:
        try:
            return self._waiting.popitem()[1]
        except KeyError:
            self._numbers.clear()
            return None
