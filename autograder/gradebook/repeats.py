"""Run and diagnose equal code once in a class."""

import hashlib
import pickle
from typing import Any

from autograder.engine.execute.protocol import Executor, Task

_MAX_REPLIES = 1000
_MAX_BYTES = 100_000


class WithoutRepeats(Executor):
    """A task holds all that its process gets: the code, its files and the inputs. So only a copy of it gets its reply.

    A task that was stopped is always run again.
    """

    def __init__(self, executor: Executor) -> None:
        self._executor, self.is_for_grading = executor, executor.is_for_grading
        self._replies: dict[bytes, bytes] = {}

    def reply_to(self, task: Task[Any]) -> dict[str, Any]:
        key = hashlib.sha256(pickle.dumps(task)).digest()
        stored = self._replies.pop(key, None)
        reply: dict[str, Any] = pickle.loads(stored) if stored else self._executor.reply_to(task)
        if len(stored := stored or pickle.dumps(reply)) <= _MAX_BYTES:
            self._replies[key] = stored
        if len(self._replies) > _MAX_REPLIES:
            del self._replies[next(iter(self._replies))]  # the one unused for longest
        return reply

    def close(self) -> None:
        self._executor.close()
