"""Declare an exercise: its cases, its PyTorch oracle and its known mistakes.

A declaration is the file `solutions/ASSIGNMENT/exercises/NAME.py`. It sets `exercise = Exercise(...)`.
The reference answer is the notebook's answer cell whose `grade_id` is NAME, and its words are in
`solutions/ASSIGNMENT/text/LANGUAGE.toml`. See docs/exercises.md.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from autograder import exercise_checks as checks
from autograder.exercise_checks import Origin, caller, is_list_of, require

__all__ = ["Case", "Divisor", "Draw", "Exercise", "Group", "Mistake", "Text"]


class Text(NamedTuple):
    """Words for a student, in a declaration itself. `Backticks` mark code. With one language, a string will do."""

    en: str = ""
    ja: str = ""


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

    def generator(self) -> np.random.Generator:
        """An argument for an answer that draws random numbers. Every run gets it unused."""
        return np.random.default_rng(self.integer(0, 2**32))

    def mask(self, *shape: int) -> NDArray[np.bool_]:
        """A boolean mask in which every row keeps a key and hides one, and neighbouring rows differ."""
        keys = shape[-1]
        require(keys >= 2, "a mask keeps one key and hides one, so make its last size at least 2.")
        rows = self.rng.random((int(np.prod(shape[:-1])), keys)) < 0.6
        kept = self.integer(0, keys - 1)
        for row in rows:
            hidden, kept = kept, (kept + self.integer(1, keys - 1)) % keys
            row[hidden], row[kept] = False, True
        return rows.reshape(shape)


class Case:
    """One call of the student's function. Its result must equal the oracle's, unless a method says otherwise."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self.args, self.kwargs, self.origin = args, kwargs, caller()
        self._equality: dict[str, Any] = {}
        self._properties: list[dict[str, Any]] = []
        self._memory: dict[str, int] = {}

    @property
    def rules(self) -> list[dict[str, Any]]:
        """Every method that was called holds. Each comparison counts as a case of its own."""
        equality = [{"kind": "equal", **self._equality}] if self._equality or not self._properties else []
        return [rule | self._memory for rule in equality + self._properties]

    def prints_as(self, table: Any, decimals: int) -> "Case":
        """Compare with a printed table, at its precision. `None` in a tuple stands for a part not printed."""
        checks.check_number(decimals, "decimals")
        self._equality |= {"table": table, "decimals": decimals}
        return self

    def with_exact_zeros(self) -> "Case":
        """Where the oracle gives 0, a tiny number is not enough."""
        self._equality["exact_zeros"] = True
        return self

    def within_memory(self, max_bytes: int) -> "Case":
        """The call must also keep its peak of newly allocated memory under `max_bytes`."""
        checks.check_number(max_bytes, "max_bytes", minimum=1)
        self._memory["max_bytes"] = int(max_bytes)
        return self

    def sums_to(self, total: float, axis: int = -1, part: int | None = None) -> "Case":
        """A property: the result (or item `part` of a returned tuple) adds up to `total` along `axis`."""
        checks.check_number(total, "total")
        self._properties.append({"kind": "sums_to", "total": float(total), "axis": axis, "part": part})
        return self

    def agrees_with(self, other: "Case", mine: Any = ..., theirs: Any = ..., part: int | None = None) -> "Case":
        """A property: `result[mine]` equals `result_of_other[theirs]`. Write the indices with `np.s_[...]`."""
        require(isinstance(other, Case), "`agrees_with` takes another call: write its arguments as `Case(...)`.")
        self._properties.append({"kind": "agrees", "other": other, "mine": mine, "theirs": theirs, "part": part})
        return self

    def in_distribution(self, calls: int | None = None) -> "Case":
        """Over many calls, the results are distributed as the oracle's are. One argument must be a generator."""
        if calls is not None:
            checks.check_number(calls, "calls", minimum=200)
        self._properties.append({"kind": "distribution", "calls": calls and int(calls)})
        return self


class Group:
    """Named cases. A group earns its weight times the mean credit of its cases."""

    def __init__(self, title: Text | str, *cases: Case, weight: float = 1.0) -> None:
        """A string is an id in the text files, or else the title itself."""
        require(isinstance(title, (Text, str)), 'a group starts with its title: write `Group("title", Case(...))`.')
        require(cases, "this group is empty. Give it at least one `Case(...)`.")
        require(is_list_of(cases, Case), "give a group each call as its own `Case(...)`; unpack a list with `*`.")
        checks.check_number(weight, "weight", minimum=0)
        self.title, self.cases, self.weight = title, cases, float(weight)
        self.is_random = self.is_titled_by_the_kit = False

    @classmethod
    def textbook(cls, *cases: Case, weight: float = 1.0) -> "Group":
        group = cls("label.textbook", *cases, weight=weight)
        group.is_titled_by_the_kit = True
        return group

    @classmethod
    def random(cls, *cases: Case, weight: float = 3.0, title: Text | str | None = None) -> "Group":
        """Ordinary random inputs. An answer with no credit on any of them scores 0, whatever else it passes."""
        group = cls(title or "label.random", *cases, weight=weight)
        group.is_random, group.is_titled_by_the_kit = True, not title
        return group


@dataclass(frozen=True)
class Mistake:
    """A known mistake, made by editing the reference answer. Students' answers are matched by its outputs."""

    id: str
    edit: Mapping[str, str] | Sequence[Mapping[str, str]]
    """`{old: new}` text replacements in the reference. A list gives several forms of the same mistake."""
    en: str | tuple[str, ...] = ()
    """In place of the text files: what happened (no full stop), why it matters, and the fix."""
    ja: str | tuple[str, ...] = ()
    near: str | Sequence[str] = ()
    """Regular expressions, best first, for the student's line to mark when repair search finds none."""
    values: Sequence[float] = ()
    """Makes a family: `{value}` in the edit and in the words takes each of these."""
    origin: Origin = field(default_factory=caller, init=False, compare=False)

    def __post_init__(self) -> None:
        require(self.id and isinstance(self.id, str), 'a mistake starts with its id: write `Mistake("no-max", {...})`.')
        checks.check_edit(self.edit)
        checks.check_words(self.en)
        checks.check_words(self.ja)
        checks.check_patterns(self.near)
        require(is_list_of(self.values, int, float), "write `values` as a list of numbers.")


@dataclass(frozen=True)
class Divisor:
    """Recovers the number that an answer divides by, whatever it is. The words may use `{yours}` and `{right}`."""

    right: Callable[..., float]
    """The right divisor, from the call's arguments."""
    en: str | tuple[str, ...] = ()
    ja: str | tuple[str, ...] = ()
    near: str | Sequence[str] = ()
    part: int | None = None
    before_softmax: bool = False
    """True when the result (or its `part`) is a softmax over the last axis of what was divided."""
    origin: Origin = field(default_factory=caller, init=False, compare=False)

    def __post_init__(self) -> None:
        require(callable(self.right), "`right` must be a function of the answer's arguments that gives the divisor.")
        checks.check_words(self.en)
        checks.check_words(self.ja)
        checks.check_patterns(self.near)


@dataclass(frozen=True)
class Exercise:
    cases: Callable[[Draw], Iterable[Group]]
    oracle: Callable[..., Any]
    """The right result. It gets each array as a torch tensor, float64 where real, and may return tensors."""
    mistakes: Sequence[Mistake] = ()
    hints: Sequence[Text | str] = ()
    """In place of the text files: from a gentle nudge to nearly the way, without the answer's code."""
    returns: Sequence[str] = ()
    """Names for the items of a returned tuple, as the lesson calls them."""
    divisor: Divisor | None = None
    origin: Origin = field(default_factory=caller, init=False, compare=False)

    def __post_init__(self) -> None:
        require(
            callable(self.cases) and callable(self.oracle),
            "pass the functions `cases` and `oracle`, without calling them.",
        )
        require(is_list_of(self.mistakes, Mistake), "write `mistakes` as a list of `Mistake(...)`.")
        is_a_list = is_list_of(self.hints, Text, str) and not isinstance(self.hints, Text)
        require(is_a_list, 'write `hints` as a list, such as `["a hint"]` or `[Text("English", "Japanese")]`.')
        require(is_list_of(self.returns, str), 'write `returns` as a list of names, such as `["output", "weights"]`.')
        require(isinstance(self.divisor, Divisor | None), "write `divisor` as `Divisor(...)`.")
