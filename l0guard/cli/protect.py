"""Run a command, and its children, with a Level Zero runtime that never shuts down. It ends as the command does."""

from __future__ import annotations

import argparse
import os
import sys

from .._files import WINDOWS
from ..testing.linker import PROTECTOR, protect
from ..testing.programs import why_out_of_reach
from .launch import add_command, become, command_of


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--library", action="store_true", help="print the library's path, for LD_PRELOAD, instead")
    add_command(parser)


def run(options: argparse.Namespace) -> int:
    if WINDOWS:
        options.parser.error("this works only on Linux")
    if options.library:
        if options.words or options.command:
            options.parser.error("--library takes no command")
        print(PROTECTOR)
        return 0
    command, environment = command_of(options), dict(os.environ)
    protect(environment)
    if reason := why_out_of_reach(command[0], environment):
        print(f"l0guard protect: {reason}, so it runs unprotected", file=sys.stderr, flush=True)
    return become(command, environment)
