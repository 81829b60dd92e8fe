"""Programs that are written out in a test, and what `check` says of them."""

import json
import sys

from support import cli

ANY = ("--any-program", "--exit-timeout", 1)


def check(*arguments, **options):
    ending = cli("check", "--json", *arguments, **options)
    assert ending.stdout, ending
    return json.loads(ending.stdout)


def outcome(report):
    return report["error"] or [(each["what"], each["cause"]) for each in report["findings"]]


def python(tmp_path, script):
    (tmp_path / "script.py").write_text(script)
    return [sys.executable, tmp_path / "script.py"]
