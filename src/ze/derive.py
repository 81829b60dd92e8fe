"""Derives functions.hpp, layouts.hpp and names.hpp: the names and offsets of Level Zero that the rest of src uses.

The headers give the functions, their arguments and the structs. They do not say in which version of the API a
dispatch table gained an entry, so that is asked of a loader's validation layer.
"""

from __future__ import annotations

import argparse
import ctypes
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
USERS = ("check", "inject", "mock", "protect", "scenes")
APIS = ("ze_api.h", "zet_api.h", "zes_api.h", "zer_api.h", "layers/zel_tracing_api.h")
DDIS = ("ze_ddi.h", "zet_ddi.h", "zes_ddi.h", "zer_ddi.h", "layers/zel_tracing_ddi.h")

# What loader 1.33.1 has beyond the headers of 1.32: each function's table and its arguments, in the order of
# that table. A row is ignored once the headers have its function.
NEWER = (
    ("zeDeviceGetCompilerInfo", "zeGetDevice", "in(device), u32, word, pointer, word"),
    ("zeCommandQueueSetPriorityExt", "zeGetCommandQueue", "in(command_queue), u32"),
    ("zeCommandListAppendSignalEventWithParameters", "zeGetCommandList", "in(command_list), chain, in(event)"),
    (
        "zeCommandListAppendWaitOnEventsWithParameters",
        "zeGetCommandList",
        "in(command_list), chain, u32, each(event, 2)",
    ),
    ("zeModuleGetDeviceHandle", "zeGetModule", "in(module), out(device)"),
    ("zeKernelGetModuleHandle", "zeGetKernel", "in(kernel), out(module)"),
    ("zeGraphPauseCaptureExt", "zeGetGraph", "in(graph)"),
    ("zeGraphResumeCaptureExt", "zeGetGraph", "in(graph)"),
    ("zeGraphGetIdExt", "zeGetGraph", "in(graph), pointer"),
    ("zesDeviceGetHealthStatusExt", "zesGetDevice", "in(device), pointer"),
    ("zesDeviceSetHealthStatusExt", "zesGetDevice", "in(device), u32"),
)

# Arguments that may be null, though the headers do not say so: physical memory on the host has no device, a kernel
# may have no arguments, and a program may ask only for a binary's size.
OPTIONAL = {
    "zeKernelGetBinaryExp": ("pointer, pointer", "pointer, word"),
    "zePhysicalMemCreate": ("in(device)", "maybe(device)"),
    "zeCommandListAppendLaunchKernelWithArguments": ("pointer", "word"),
}

# The layer dates this from a later revision of it, though every loader has had it.
ALWAYS_THERE = ("zesEngineGetActivity",)

# Prints what the compiler knows of a type, in the words of api.hpp.
PROBE = """
#include <cstddef>
#include <cstdio>
#include <string>
#include <type_traits>
template <class T> std::string name() {
  if constexpr (std::is_array_v<T>)
    return name<std::remove_extent_t<T>>() + "[" + std::to_string(std::extent_v<T>) + "]";
  else if constexpr (std::is_class_v<T> || std::is_union_v<T>) return "Bytes<" + std::to_string(sizeof(T)) + ">";
  else if constexpr (std::is_pointer_v<T>) return "Word";
  else if constexpr (std::is_same_v<T, char>) return "char";
  else if constexpr (std::is_floating_point_v<T>) return sizeof(T) == 8 ? "double" : "float";
  else return (std::is_signed_v<T> ? "int" : "uint") + std::to_string(8 * sizeof(T)) + "_t";
}
"""


@dataclass
class Table:
    getter: str
    functions: list[str] = field(default_factory=list)


class Headers:
    def __init__(self, include: Path) -> None:
        self._include = include
        self.api = self._read(APIS)
        self.ddi = self._read(DDIS)
        self.code = re.sub(r"//.*", "", self.api)
        self.structs = {
            name: [re.sub(r"\[.*", "", member, flags=re.DOTALL).split()[-1] for member in body.split(";")[:-1]]
            for body, name in re.findall(r"typedef struct _\w+\s*\{(.*?)\}\s*(\w+);", self.code, re.DOTALL)
        }
        # Sysman's and the tools' names for core handles are aliases.
        self.handles = {
            f"{prefix}_{name}_handle_t": name if prefix in ("ze", "zet") else f"{prefix}_{name}"
            for prefix, name in re.findall(r"typedef struct _\w+ \*(ze\w?)_(\w+)_handle_t;", self.code)
        }
        for core, alias in re.findall(r"typedef (\w+_handle_t) (\w+_handle_t);", self.code):
            self.handles[alias] = self.handles[core]

    def _read(self, names: tuple[str, ...]) -> str:
        return "".join((self._include / "level_zero" / name).read_text() for name in names)

    def evaluate(self, expressions: list[str]) -> list[str]:
        """Each C++ expression's value, as text."""
        includes = "".join(f"#include <level_zero/{name}>\n" for name in APIS)
        lines = "".join(f"std::puts(({each}).c_str());\n" for each in expressions)
        with tempfile.TemporaryDirectory() as folder:
            command = ["c++", "-std=c++17", f"-I{self._include}", "-xc++", "-", "-o", f"{folder}/probe"]
            subprocess.run(command, input=f"{includes}{PROBE}int main() {{{lines}}}", text=True, check=True)
            return subprocess.check_output([f"{folder}/probe"], text=True).splitlines()

    def tables(self) -> list[Table]:
        """In the order in which a loader lays them end to end."""
        found = {
            struct: Table(getter, [prefix + name for prefix, name in re.findall(r"(ze\w?)_pfn(\w+)_t ", body)])
            for body, struct, getter in re.findall(
                r"\{([^{}]*_pfn[^{}]*)\} (\w+_dditable_t);.*?\n(\w+ProcAddrTable)\(", self.ddi, re.DOTALL
            )
        }
        order = re.findall(r"^ +(\w+_dditable_t) +\w+;", self.ddi, re.MULTILINE)
        return [found[struct] for struct in order]

    def callbacks(self) -> list[str]:
        """The functions of ze_callbacks_t, in its order."""
        names = []
        for group in re.findall(r"(\w+_callbacks_t) +\w+;", self.code):
            body = re.search(rf"\{{([^{{}}]*)\}} {group};", self.code)
            names += [f"ze{name}" for name in re.findall(r"ze_pfn(\w+)Cb_t", body[1] if body else "")]
        return names

    def arguments(self) -> dict[str, str]:
        declared = {
            name: re.findall(r"^    ([^/ ].*?)\s*(\w+),?\s+///< ((?:\[[^\]]*\])*)", body, re.MULTILINE)
            for name, body in re.findall(r"ZE_APICALL\n(\w+)\(\n(.*?)\n? *\);\n", self.api, re.DOTALL)
        }
        types = sorted({c_type for parameters in declared.values() for c_type, _, _ in parameters})
        shapes = dict(zip(types, self.evaluate([f"name<{each}>()" for each in types]), strict=True))
        return {
            name: ", ".join(
                "chain" if argument == "pNext" else self._role(c_type, shapes[c_type], tags, parameters)
                for c_type, argument, tags in parameters
            )
            for name, parameters in declared.items()
        }

    def _role(self, c_type: str, shape: str, tags: str, parameters: list[tuple[str, str, str]]) -> str:
        base, stars = c_type.removeprefix("const ").rstrip("* "), c_type.count("*")
        handle = self.handles.get(base)
        if handle and not stars:
            return f"{'maybe' if '[optional]' in tags else 'in'}({handle})"
        if handle and (counted := re.search(r"\[range\(0, *(\*?)(\w+)\)\]", tags)):
            index = [name for _, name, _ in parameters].index(counted[2])
            return f"{'outs' if counted[1] else 'each'}({handle}, {index})"
        if handle and "out]" in tags:
            return f"{'maybe_out' if '[optional]' in tags else 'out'}({handle})"
        chained = stars == 1 and "pNext" in self.structs.get(base, ())
        if stars and not re.search("optional|range|mbz", tags) and (base, stars) != ("void", 1):
            return "chained" if chained else "pointer"
        if chained:
            return "chained_items" if "range" in tags else "maybe_chained"
        if shape.startswith("Bytes"):
            return f"bytes({shape[6:-1]})"
        return {"uint8_t": "u8", "uint32_t": "u32", "int32_t": "u32", "double": "real"}.get(shape, "word")


def first_versions(layer: ctypes.CDLL, table: Table) -> list[int]:
    """For each entry, the minor version from which a loader's table has it."""
    filled = []
    for minor in range(64):
        entries = (ctypes.c_void_p * 256)()
        layer[table.getter](0x10000 + minor, entries)
        filled.append(entries)
    size = max(sum(map(bool, entries)) for entries in filled)
    if size != len(table.functions):
        sys.exit(f"{table.getter}: the loader has {size} entries, and the headers and NEWER {len(table.functions)}")
    return [next(minor for minor, entries in enumerate(filled) if entries[index]) for index in range(size)]


def macro(name: str, rows: list[str]) -> str:
    return f"#define L0GUARD_ZE_{name}(X) \\\n" + " \\\n".join(f"  X({row})" for row in rows) + "\n"


def functions(headers: Headers, layer: ctypes.CDLL) -> str:
    tables, arguments, callbacks = headers.tables(), headers.arguments(), headers.callbacks()
    for name, getter, roles in NEWER:
        if name not in arguments:
            next(table for table in tables if table.getter == f"{getter}ProcAddrTable").functions.append(name)
            arguments[name] = roles
    for name, (role, optional) in OPTIONAL.items():
        arguments[name] = arguments[name].replace(role, optional)
    rows = []
    for table in tables:
        # The tracing layer's own table is in no other layer, and has never grown.
        versions = [0] * len(table.functions) if table.getter.startswith("zel") else first_versions(layer, table)
        for index, (name, since) in enumerate(zip(table.functions, versions, strict=True)):
            prefix, stem = re.split("(?=[A-Z])", name, maxsplit=1)
            count = len(re.findall(r"\w+(?:\(.*?\))?", arguments[name]))
            callback = callbacks.index(name) if name in callbacks else -1
            place = f"{table.getter}, {index}, {0 if name in ALWAYS_THERE else since}"
            rows.append(f"{prefix}, {stem}, {count}, {place}, {callback}, ({arguments[name]})")
    types = " ".join(f"X({name})" for name in dict.fromkeys(headers.handles.values()))
    return (
        f"#define L0GUARD_ZE_TYPES(X) {types}\n\n"
        + macro("TABLES", [table.getter for table in tables])
        + "\n// X(prefix, the rest of its name, number of arguments, its dispatch table, its place there,"
        + "\n//   the minor version that added it, its place in ze_callbacks_t or -1, its arguments)\n"
        + macro("FUNCTIONS", rows)
    )


def layouts(headers: Headers) -> str:
    """Of the structs and constants that the sources name."""
    sources = [path for folder in USERS for path in (HERE.parent / folder).rglob("*.[ch]pp")]
    text = re.sub(r'//.*|"[^"\n]*"', "", "".join(path.read_text() for path in sources))
    used = set(re.findall(r"\w+", text))
    constants = sorted(used & set(re.findall(r"^\s*(ZE\w+) =", headers.code, re.MULTILINE)))
    structs = sorted(used & headers.structs.keys())
    expressions = [f"std::to_string(unsigned({name}))" for name in constants]
    for struct in structs:
        expressions.append(f"std::to_string(sizeof({struct}))")
        for member in headers.structs[struct]:
            expressions += [f"name<std::remove_cv_t<decltype({struct}::{member})>>()"]
            expressions += [f"std::to_string(offsetof({struct}, {member}))"]
    values = iter(headers.evaluate(expressions))
    lines = [f"constexpr uint32_t {name} = {int(next(values)):#x};" for name in constants]
    for struct in structs:
        size = next(values)
        members = [(member, next(values), next(values)) for member in headers.structs[struct]]
        fields = [f"FIELD({name}, {shape}, {at})" for name, shape, at in members if name not in ("stype", "pNext")]
        lines.append(f"namespace {struct} {{ constexpr size_t kSize = {size}; {' '.join(fields)} }}")
    body = "\n".join(lines)
    return (
        '#include "ze/view.hpp"\n\n'
        "#define FIELD(name, type, offset) constexpr Field<type> name{offset};  // NOLINT(bugprone-macro-parentheses)\n"
        f"namespace l0guard::ze {{\n{body}\n}}\n#undef FIELD\n"
    )


def names(headers: Headers) -> str:
    """Of errors and of the types of struct, for messages. Where a number has two, the later is the current one."""
    prefixes = {
        "Error": "ZE_RESULT_ERROR",
        "CoreStruct": "ZE_STRUCTURE_TYPE",
        "ToolsStruct": "ZET_STRUCTURE_TYPE",
        "SysmanStruct": "ZES_STRUCTURE_TYPE",
    }
    tables = ""
    for table, prefix in prefixes.items():
        found = re.findall(rf"^\s*({prefix}_(?!FORCE)\w+) = (0x\w+)", headers.code, re.MULTILINE)
        by_number = {int(number, 16): name for name, number in found}
        rows = "".join(f'  {{{number:#x}, "{name}"}},\n' for number, name in by_number.items())
        tables += f"inline constexpr Name k{table}Names[] = {{\n{rows}}};\n"
    return f'#include "ze/view.hpp"\n\nnamespace l0guard::ze {{\n{tables}}}\n'


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("include", type=Path, help="the folder that has level_zero/ze_api.h")
    parser.add_argument("loader", type=Path, help="a loader as new as the headers, with its layers beside it")
    parser.add_argument("--check", action="store_true", help="write nothing; fail if a file would change")
    options = parser.parse_args()
    headers = Headers(options.include)
    layer = ctypes.CDLL(str(options.loader.with_name("libze_validation_layer.so.1")))
    stale = []
    files = {"functions.hpp": functions(headers, layer), "layouts.hpp": layouts(headers), "names.hpp": names(headers)}
    for name, body in files.items():
        text = f"// Written by derive.py. Do not edit.\n// clang-format off\n#pragma once\n\n{body}"
        if not options.check:
            (HERE / name).write_text(text)
        elif (HERE / name).read_text() != text:
            stale.append(name)
    if stale:
        print(f"out of date: {', '.join(stale)}; run this again without --check", file=sys.stderr)
    return bool(stale)


if __name__ == "__main__":
    sys.exit(main())
