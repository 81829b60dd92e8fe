"""Names, files and lines for return addresses, from binutils, and on Windows from dbghelp too."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

from .records import Place

Source = tuple[str | None, str | None, int | None]
"""A function, a file and a line."""

# By a module's path and the time of its last change, and then by offset.
_known: dict[tuple[str, int], dict[int, list[Source]]] = defaultdict(dict)


def _has_binutils() -> bool:
    return all(map(shutil.which, ("addr2line", "nm")))


def can_symbolise() -> bool:
    return sys.platform == "win32" or _has_binutils()


def _version(module: str) -> int:
    with suppress(OSError):
        return os.stat(module).st_ctime_ns
    return 0


def symbolise(places: Iterable[Place]) -> dict[Place, list[Source]]:
    """For each place, the function that has it, after those that were inlined there."""
    wanted = defaultdict(list)
    for place in set(places):
        wanted[place.module].append(place)
    found = {}
    for module, its_places in wanted.items():
        known = _known[module, _version(module)]
        if offsets := {place.offset for place in its_places} - known.keys():
            known.update(_look_up(module, offsets))
        found.update({place: known[place.offset] for place in its_places})
    return found


def _look_up(module: str, offsets: set[int]) -> dict[int, list[Source]]:
    if sys.platform == "win32":
        from . import symbols_windows

        found = symbols_windows.look_up(module, [offset - 1 for offset in offsets])
        # Microsoft's dbghelp does not read DWARF, and whoever has built with mingw-w64 has binutils.
        base = (
            symbols_windows.linked_base(module)
            if _has_binutils() and not any(each[2] for each in found.values())
            else 0
        )
        dwarf = _sources(module, [base + offset - 1 for offset in offsets]) if base else {}
        return {each: dwarf.get(base + each - 1) or [found.get(each - 1, (None, None, None))] for each in offsets}
    readable = can_symbolise() and os.path.isfile(module)
    # The call is the instruction before the one that it returns to.
    sources = _sources(module, [offset - 1 for offset in offsets]) if readable else {}
    # Without debug information addr2line gives the nearest name, which in a stripped library is often another's.
    unknown = [offset - 1 for offset in offsets if not sources.get(offset - 1)]
    names = _names(module, unknown) if readable and unknown else {}
    return {offset: sources.get(offset - 1) or [(names.get(offset - 1), None, None)] for offset in offsets}


def _output(*command: str, given: str = "") -> str:
    return subprocess.run(command, input=given, capture_output=True, encoding="utf-8", errors="replace").stdout


def _sources(module: str, addresses: list[int]) -> dict[int, list[Source]]:
    output = _output("addr2line", "-afiCe", module, given="".join(f"{address:#x}\n" for address in addresses))
    parts = re.split(r"^(0x[0-9a-f]+)\n", output, flags=re.MULTILINE)
    return {
        int(address, 16): [
            (None if function == "??" else function, os.path.normpath(file), int(line))
            for function, file, line in re.findall(r"^(.*)\n(.*):([1-9]\d*)(?: \(discriminator \d+\))?$", text, re.M)
        ]
        for address, text in zip(parts[1::2], parts[2::2], strict=True)
    }


def linked_names(module: str) -> set[str]:
    """Of the libraries that an ELF module links."""
    listing = _output("objdump", "-p", module) if shutil.which("objdump") else ""
    return {os.path.basename(name) for name in re.findall(r"^ +NEEDED +(.*)$", listing, re.MULTILINE)}


def without_templates(places: Iterable[Place]) -> list[Place]:
    """Each module has a copy of the inline functions and templates that it uses, and all run the first of those."""
    by_module, found = defaultdict(list), []
    for place in places:
        by_module[place.module].append(place)
    for module, its_places in by_module.items():
        weak = _names(module, [each.offset - 1 for each in its_places], "W") if _has_binutils() else {}
        found += [each for each in its_places if each.offset - 1 not in weak]
    return found


def object_at(place: Place) -> str | None:
    """The name of the variable that has the byte before this place."""
    return _names(place.module, [place.offset - 1], "bBdDuvV").get(place.offset - 1) if _has_binutils() else None


def _names(module: str, addresses: list[int], sorts: str = "tTwWi") -> dict[int, str]:
    listing = _output("nm", "-pSC", module) or _output("nm", "-pSCD", module)
    rows = re.findall(rf"^([0-9a-f]+) ([0-9a-f]+) [{sorts}] ([^@\n]*)", listing, re.MULTILINE)
    functions = sorted((int(start, 16), int(size, 16), name) for start, size, name in rows)
    names = {}
    for address in addresses:
        if index := bisect_right(functions, address, key=lambda function: function[0]):
            start, size, name = functions[index - 1]
            if address < start + size:
                names[address] = name
    return names
