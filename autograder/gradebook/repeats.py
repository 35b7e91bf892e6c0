"""Run and diagnose equal code once in a class."""

import contextlib
import hashlib
import pickle
from collections.abc import Iterator
from typing import Any

from autograder.engine.execute.protocol import Executor, Task

_MAX_REPLIES = 1000
_MAX_BYTES = 100_000


class WithoutRepeats(Executor):
    """A task holds all that its process gets: the code, its files and the inputs. So only a copy of it gets its reply.

    Where tasks share a process, those before it must be copies too. A task that was stopped is always run again.
    """

    def __init__(self, executor: Executor) -> None:
        self._executor, self.is_for_grading = executor, executor.is_for_grading
        self._replies: dict[bytes, bytes] = {}
        self._history: bytes | None = None

    @contextlib.contextmanager
    def sharing(self) -> Iterator[None]:
        self._history = b""
        try:
            with self._executor.sharing():
                yield
        finally:
            self._history = None

    def reply_to(self, task: Task[Any]) -> dict[str, Any]:
        key = hashlib.sha256((self._history or b"") + pickle.dumps(task)).digest()
        self._history = None if self._history is None else key
        stored = self._replies.pop(key, None)
        reply: dict[str, Any] = pickle.loads(stored) if stored else self._executor.reply_to(task)
        if len(stored := stored or pickle.dumps(reply)) <= _MAX_BYTES:
            self._replies[key] = stored
        if len(self._replies) > _MAX_REPLIES:
            del self._replies[next(iter(self._replies))]  # the one unused for longest
        return reply

    def close(self) -> None:
        self._executor.close()
