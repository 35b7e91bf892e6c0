"""Declare an exercise: its cases, its PyTorch oracle and its known mistakes.

A declaration is the file `solutions/ASSIGNMENT/exercises/NAME.py`. It sets `exercise = Exercise(...)`.
The reference answer is the notebook's answer cell whose `grade_id` is NAME. See docs/exercises.md.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

__all__ = ["Case", "Divisor", "Draw", "Exercise", "Group", "Mistake", "Text"]


class Text(NamedTuple):
    """Words for a student, in both languages. `Backticks` mark code."""

    en: str
    ja: str


class Draw:
    """Random inputs. The seed is the course's secret for hidden cases, and public for practice cases."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng

    def sizes(self, count: int, low: int = 2) -> list[int]:
        """Small sizes from `low` up that all differ, so that no two axes can be confused."""
        return [int(size) for size in self.rng.permutation(np.arange(low, low + count + 1))[:count]]

    def integer(self, low: int, high: int) -> int:
        """An int from `low` to `high`, both included."""
        return int(self.rng.integers(low, high + 1))

    def normal(self, *shape: int, scale: float = 1.0) -> NDArray[np.float64]:
        return self.rng.normal(0.0, scale, shape)

    def weights(self, rows: int, columns: int) -> NDArray[np.float64]:
        """A matrix that keeps `x @ w` near unit size, so that a softmax after it does not saturate."""
        return self.normal(rows, columns, scale=rows**-0.5)

    def mask(self, *shape: int) -> NDArray[np.bool_]:
        """A boolean mask in which every row keeps a key and hides one, and neighbouring rows differ."""
        keys = shape[-1]
        if keys < 2:
            raise ValueError("a mask needs at least two keys to keep one and hide one")
        rows = self.rng.random((int(np.prod(shape[:-1])), keys)) < 0.6
        kept = self.integer(0, keys - 1)
        for row in rows:
            hidden, kept = kept, (kept + self.integer(1, keys - 1)) % keys
            row[hidden], row[kept] = False, True
        return rows.reshape(shape)


class Case:
    """One call of the student's function. Its result must equal the oracle's, unless a method says otherwise."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self.args, self.kwargs = args, kwargs
        self.rule: dict[str, Any] = {"kind": "equal"}

    def prints_as(self, table: Any, decimals: int) -> "Case":
        """Compare with a printed table, at its precision. `None` in a tuple stands for a part not printed."""
        self.rule = {"kind": "equal", "table": table, "decimals": decimals}
        return self

    def with_exact_zeros(self) -> "Case":
        """Where the oracle gives 0, a tiny number is not enough."""
        self.rule["exact_zeros"] = True
        return self

    def within_memory(self, max_bytes: int) -> "Case":
        """The call must also keep its peak of newly allocated memory under `max_bytes`."""
        self.rule["max_bytes"] = max_bytes
        return self

    def sums_to(self, total: float, axis: int = -1, part: int | None = None) -> "Case":
        """A property: the result (or item `part` of a returned tuple) adds up to `total` along `axis`."""
        self.rule = {"kind": "sums_to", "total": total, "axis": axis, "part": part}
        return self

    def agrees_with(self, other: "Case", mine: Any = ..., theirs: Any = ..., part: int | None = None) -> "Case":
        """A property: `result[mine]` equals `result_of_other[theirs]`. Write the indices with `np.s_[...]`."""
        self.rule = {"kind": "agrees", "other": other, "mine": mine, "theirs": theirs, "part": part}
        return self


class Group:
    """Named cases. A group earns its weight times the share of its cases that pass."""

    def __init__(self, title: Text, *cases: Case, weight: float = 1.0) -> None:
        self.title, self.cases, self.weight = title, cases, weight
        self.is_random = False

    @classmethod
    def textbook(cls, *cases: Case, weight: float = 1.0) -> "Group":
        return cls(Text("The textbook's table", "教科書の表"), *cases, weight=weight)

    @classmethod
    def random(cls, *cases: Case, weight: float = 3.0, title: Text | None = None) -> "Group":
        """Ordinary random inputs. An answer that passes none of them scores 0, whatever else it passes."""
        title = title or Text("Random inputs, against PyTorch", "ランダムな入力(PyTorch と比較)")
        group = cls(title, *cases, weight=weight)
        group.is_random = True
        return group


@dataclass(frozen=True)
class Mistake:
    """A known mistake, made by editing the reference answer. Students' answers are matched by its outputs."""

    id: str
    edit: Mapping[str, str] | Sequence[Mapping[str, str]]
    """`{old: new}` text replacements in the reference. A list gives several forms of the same mistake."""
    en: tuple[str, ...]
    """What happened (no full stop), why it matters, and optionally the fix."""
    ja: tuple[str, ...]
    near: str | Sequence[str] = ()
    """Regular expressions, best first, for the student's line to mark when repair search finds none."""
    values: Sequence[float] = ()
    """Makes a family: `{value}` in the edit and in the words takes each of these."""


@dataclass(frozen=True)
class Divisor:
    """Recovers the number that an answer divides by, whatever it is. The words may use `{yours}` and `{right}`."""

    right: Callable[..., float]
    """The right divisor, from the call's arguments."""
    en: tuple[str, ...]
    ja: tuple[str, ...]
    near: str | Sequence[str] = ()
    part: int | None = None
    before_softmax: bool = False
    """True when the result (or its `part`) is a softmax over the last axis of what was divided."""


@dataclass(frozen=True)
class Exercise:
    cases: Callable[[Draw], Iterable[Group]]
    oracle: Callable[..., Any]
    """The right result. It gets each array as a torch tensor, float64 where real, and may return tensors."""
    mistakes: Sequence[Mistake] = ()
    hints: Sequence[Text] = ()
    """From a gentle nudge to nearly the way, without the answer's code."""
    returns: Sequence[str] = field(default=())
    """Names for the items of a returned tuple, as the lesson calls them."""
    divisor: Divisor | None = None
