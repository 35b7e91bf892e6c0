"""Run tasks on one exercise of one notebook."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeVar

from autograder.engine.execute.protocol import Code, Executor, Stopped, Task

T = TypeVar("T")

_MAX_SKIPPED_STATEMENTS = 2


@dataclass
class Runner:
    executor: Executor
    code: Code

    def run(self, task_for: Callable[[Code], Task[T]]) -> T:
        """A top-level statement that hangs or kills the process is left out, and the task is tried again.

        If that keeps happening, all the scratch lines after it go too, so that the wait has an end.
        """
        skipped = 0
        while True:
            try:
                return self.executor.run(task_for(self.code))
            except Stopped as stop:
                culprit, count = stop.statement, len(self.code.slice.statements)
                if culprit is None or not 0 <= culprit < count or skipped > _MAX_SKIPPED_STATEMENTS:
                    raise
                self._leave_out(culprit, and_later_scratch=skipped == _MAX_SKIPPED_STATEMENTS)
                skipped += 1

    def _leave_out(self, position: int, *, and_later_scratch: bool) -> None:
        statements = self.code.slice.statements
        later = [placed for placed in statements[position + 1 :] if not and_later_scratch or placed[1].kind != "other"]
        self.code = replace(self.code, slice=replace(self.code.slice, statements=(*statements[:position], *later)))
