"""The versions that grading runs with, for a checker to warn of what they refuse."""

import sys
from functools import cache
from pathlib import Path

import numpy as np

from autograder.engine.model.rules import Versions
from autograder.engine.versions import numpy_names

# `engine.versions.numpy_names()` under NumPy 2.0, the oldest that students are asked for.
_OLDEST = Path(__file__).with_name("numpy-2.0.txt")


@cache
def installed_versions() -> Versions:
    names = numpy_names()
    functions = {name.partition("(")[0] for name in names if "(" in name}
    takes_any = {name.partition("(")[0] for name in names if name.endswith("(kwargs=…)")}
    gone = set(_OLDEST.read_text(encoding="utf-8").split()).difference(names)
    # Only of a function that is still written in Python can it be told which keywords it has lost.
    dropped = {name for name in gone if "(" not in name or name.partition("(")[0] in functions - takes_any}
    dropped |= {
        f"np.{name}" for name in [*getattr(np, "__expired_attributes__", ()), *getattr(np, "__former_attrs__", ())]
    }
    return Versions(
        list(sys.version_info[:2]), np.__version__, [name for name in names if "(" not in name], sorted(dropped)
    )
