"""What a student's code finds around it, whichever executor runs it."""

import contextlib
import functools
import io
import random
import sys
import warnings
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

import numpy as np

from autograder.engine.execute.protocol import Limit
from autograder.engine.execute.safeguard import keep_inside
from autograder.engine.model.rules import Limits

_RUBBISH, _MAX_RUBBISH = 77, 100_000


class _Output(io.TextIOBase):
    encoding = "utf-8"

    def __init__(self, max_characters: int, stop: Callable[[Limit], NoReturn]) -> None:
        self._left, self._stop = max_characters, stop

    def write(self, text: str) -> int:
        self._left -= len(text)
        if self._left < 0:
            self._stop(Limit.OUTPUT)
        return len(text)


def _with_rubbish(empty: Callable[..., np.ndarray]) -> Any:
    """What happens to be in memory must decide no grade."""

    @functools.wraps(empty)
    def filled(*args: Any, **kwargs: Any) -> np.ndarray:
        array = empty(*args, **kwargs)
        if array.dtype.kind in "fiub" and array.size <= _MAX_RUBBISH:
            array.fill(_RUBBISH)
            if array.dtype.kind == "b":
                array.flat[::2] = False
        return array

    return filled


@contextlib.contextmanager
def surroundings(limits: Limits, stop: Callable[[Limit], NoReturn]) -> Iterator[None]:
    """No input, counted output, no warnings, and the same random numbers and `np.empty` every time."""
    kept = sys.stdin, sys.stdout, sys.stderr, sys.path[:], sys.meta_path[:]
    generators = random.getstate(), np.random.get_state()
    main, writes_bytecode = sys.modules["__main__"], sys.dont_write_bytecode
    sys.dont_write_bytecode = True  # a module that a cell writes twice within a second must be read twice
    sys.stdin = io.StringIO()
    sys.stdout = sys.stderr = _Output(limits.output_mb * 2**20, stop)
    random.seed(0)
    np.random.seed(0)
    empties = {name: getattr(np, name) for name in ("empty", "empty_like")}
    vars(np).update({name: _with_rubbish(empty) for name, empty in empties.items()})
    try:
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore")
            yield
    finally:
        keep_inside(None)
        sys.modules["__main__"], sys.dont_write_bytecode = main, writes_bytecode
        sys.stdin, sys.stdout, sys.stderr, sys.path[:], sys.meta_path[:] = kept
        vars(np).update(empties)
        random.setstate(generators[0])
        np.random.set_state(generators[1])
