"""Choose the executor that this system can give."""

import sys
from collections.abc import Sequence
from pathlib import Path

from autograder.engine.execute.fork import ForkExecutor
from autograder.engine.execute.in_process import InProcessExecutor
from autograder.engine.execute.protocol import Executor
from autograder.engine.execute.subprocesses import SubprocessExecutor
from autograder.engine.model.rules import Limits


def new_executor(limits: Limits, hidden: Sequence[Path] = (), *, confined: bool = True) -> Executor:
    """It starts no process before it is prepared or given a task."""
    if sys.platform in ("emscripten", "wasi"):
        return InProcessExecutor(limits)
    kind = ForkExecutor if sys.platform == "linux" else SubprocessExecutor
    return kind(limits, hidden, confined=confined)
