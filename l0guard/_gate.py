"""Client gates."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, cast

from . import _exit, _native
from ._arguments import milliseconds
from ._native import Section

_MAX_ARGUMENTS = 8


class Gate:
    """Covers callbacks and the state that they touch. `with` closes it, and so does the interpreter's exit."""

    def __init__(self) -> None:
        self._native = _native.Gate()
        self._callbacks: list[object] = []  # what native entry points lead to
        _exit.gates[self.close] = None
        if _exit.has_passed:
            self.close()

    @property
    def alive(self) -> bool:
        return self._native.alive

    @property
    def address(self) -> int:
        """The `l0guard_gate_t *`, for native code that links the same `libl0guard`."""
        return self._native.address

    def section(self) -> Section:
        """`with gate.section() as inside:` gives True if `close` will wait for the block."""
        return Section(self._native)

    def wrap(self, function: Callable[..., Any], prototype: Any = None, *, refused: Any = None) -> Callable[..., Any]:
        """A callback that calls `function` while the gate is open, and afterwards returns `refused`.

        For a native caller, give the `ctypes.CFUNCTYPE` as `prototype`, or a `function` that has one. The
        result is then a function pointer that asks the gate before it touches the interpreter, and that
        stays valid for the life of the process.
        """
        if not callable(function):
            raise TypeError(f"wrap needs a callable, not {type(function).__name__}")
        if prototype is None and hasattr(type(function), "_flags_"):
            return self._wrap_native(function, refused)
        if prototype is not None:
            if not (isinstance(prototype, type) and hasattr(prototype, "_flags_")):
                raise TypeError(f"prototype must come from ctypes.CFUNCTYPE, not be {prototype!r}")
            return self._wrap_native(prototype(function), refused)

        # Locals, since the module's globals are cleared during finalisation.
        section, gate = Section, self._native

        @functools.wraps(function)
        def callback(*arguments: Any, **keywords: Any) -> Any:
            with section(gate) as inside:
                return function(*arguments, **keywords) if inside else refused

        return callback

    def _wrap_native(self, callback: Any, refused: int | None) -> Callable[..., Any]:
        import ctypes

        def is_word(ctype: Any) -> bool:
            pointers = ctypes._Pointer | ctypes._CFuncPtr  # type: ignore[attr-defined]
            return issubclass(ctype, pointers) or getattr(ctype, "_type_", None) in tuple("?cbBuhHiIlLqQPzZ")

        if callback.argtypes is None or len(callback.argtypes) > _MAX_ARGUMENTS:
            raise TypeError(f"a native callback needs a prototype with at most {_MAX_ARGUMENTS} arguments")
        for ctype in (*callback.argtypes, callback.restype or ctypes.c_int):
            if not is_word(ctype):
                raise TypeError(f"a native callback takes and returns integers and pointers, not {ctype.__name__}")
        address = ctypes.cast(callback, ctypes.c_void_p).value
        if not address:
            raise ValueError("wrap was given a null function pointer")
        entry_point = self._native.add_entry_point(address, ctypes.c_uint64(refused or 0).value)
        self._callbacks.append(callback)
        wrapped = type(callback)(entry_point)
        wrapped.gate = self
        return cast("Callable[..., Any]", wrapped)

    def close(self, timeout: float = 2.0) -> None:
        """Refuses new callbacks, and waits for those on other threads.

        Raises `TimeoutError` if one is still running: leave its state alone, or close again.
        """
        self._native.close(milliseconds(timeout))
        # With native callbacks the gate stays listed, and they stay alive: this thread may be in one.
        if not self._callbacks:
            _exit.gates.pop(self.close, None)

    def __enter__(self) -> Gate:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
