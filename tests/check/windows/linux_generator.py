"""What this generator shares with the one in ../generated."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent / "generated"))
from runs import BAD_CALLS, Transcribed, difference, judge_without_faults
from scripts import one_of, shrink

__all__ = ["BAD_CALLS", "Transcribed", "difference", "judge_without_faults", "one_of", "shrink"]
