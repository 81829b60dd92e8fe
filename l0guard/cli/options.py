"""What the commands share."""

from __future__ import annotations

import argparse
import os
import shlex
import subprocess
from collections.abc import Sequence

from .._files import WINDOWS
from ..rigs.rig import Rig, intel_rig, rig_for
from ..rigs.variables import KERNELS, driver_variables, kernel_variables


def add_rig_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--driver",
        choices=("mock", "intel"),
        default="mock",
        help="intel: Intel's driver, on the GPU if there is one, else in simulation (default: mock)",
    )
    add_loader_option(parser, "mock with the mock driver, system with Intel's")


def add_loader_option(parser: argparse.ArgumentParser, default: str) -> None:
    parser.add_argument("--loader", metavar="{mock,system,PATH}", help=f"the loader (default: {default})")


def add_mock_options(parser: argparse.ArgumentParser) -> None:
    """How the mock driver behaves, for `mock` and `check`."""
    parser.add_argument(
        "--kernels",
        choices=KERNELS,
        help="run kernels on the CPU, or skip them (default: run, and refuse those that cannot)",
    )
    parser.add_argument(
        "--lenient", action="store_true", help="carry out the bad calls that Intel's driver does; they are still named"
    )
    parser.add_argument("--sub-devices", type=int, metavar="COUNT", help="how many each GPU has (default: 0)")
    parser.add_argument("--devices", type=int, metavar="COUNT", help="how many GPUs there are (default: 1)")
    parser.add_argument("--journal", metavar="FILE", help="append a line to this file for each call")


def mock_variables(options: argparse.Namespace) -> dict[str, str]:
    """What tells the mock driver of those options."""
    variables = kernel_variables(options.kernels)
    variables |= driver_variables(lenient=options.lenient, devices=options.devices, sub_devices=options.sub_devices)
    if options.journal:
        variables["L0GUARD_MOCK_JOURNAL"] = os.path.abspath(options.journal)
    if variables and options.driver != "mock":
        options.parser.error("the options of the mock driver have no effect on Intel's")
    if options.journal:
        open(options.journal, "a").close()
    return variables


def chosen_rig(options: argparse.Namespace) -> Rig:
    loader = None if options.loader in ("mock", "system") else options.loader
    if options.driver == "mock":
        return rig_for("mock" if options.loader in (None, "mock") else "loader", loader)
    if options.loader == "mock":
        options.parser.error("Intel's driver needs a real loader")
    return intel_rig(loader)


def _for_cmd(word: str) -> str:
    text = subprocess.list2cmdline([word])
    if text.startswith('"') or not set(word) & set("&|<>^"):
        return text
    backslashes = text[len(text.rstrip("\\")) :]  # before a quote they count half
    return f'"{text}{backslashes}"'


def quoted(words: Sequence[str]) -> str:
    """For this OS's shell."""
    return " ".join(map(_for_cmd, words)) if WINDOWS else shlex.join(words)
