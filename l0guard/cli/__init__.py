"""The `l0guard` command."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence

from .. import __version__
from ..testing import MissingTier
from . import check, demo, doctor, flags


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="l0guard", description="A shutdown guard for Level Zero tracers.")
    parser.add_argument("--version", action="version", version=f"l0guard {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in (demo, check, doctor, flags):
        summary = module.__doc__ or ""
        command = commands.add_parser(module.__name__.rpartition(".")[2], help=summary, description=summary)
        command.set_defaults(run=module.run, parser=command)
        module.add_options(command)
    options = parser.parse_args(arguments)
    try:
        return int(options.run(options))
    except MissingTier as error:
        print(f"l0guard: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
