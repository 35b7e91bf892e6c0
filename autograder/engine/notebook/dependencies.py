"""Follow a name back to every statement that has a part in its value."""

import bisect
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import lru_cache

from autograder.engine.notebook.statement import Statement

RANDOM_STATE = "<random state>"
"""Stands for what `np.random.seed` sets. Every draw changes it, so each later draw depends on all of them."""
_DRAWS = re.compile(r"seed\(|\brandom\.(?!default_rng|RandomState|Random\()\w+\(|\btorch\.rand")
_MAKES_A_GENERATOR = re.compile(r"\b(default_rng|RandomState|Random|Generator)\(")


@lru_cache(maxsize=1024)
def needs_of(item: Statement) -> frozenset[str]:
    return item.reads | {RANDOM_STATE} if _DRAWS.search(item.source) else item.reads


class Dependencies:
    """Statements are known by their positions."""

    def __init__(self, statements: list[Statement]) -> None:
        self._statements = statements
        self._binding: dict[str, list[int]] = defaultdict(list)
        self._changing: dict[str, list[int]] = defaultdict(list)
        self._reading: dict[str, list[int]] = defaultdict(list)
        self._sharing: dict[str, list[int]] = defaultdict(list)
        self._definitions: dict[str, list[int]] = defaultdict(list)
        self._always = [index for index, item in enumerate(statements) if item.binds_anything]
        modules = {name for item in statements if item.kind == "import" for name in item.binds}
        data = {name for item in statements if _holds_data(item) for name in item.binds} - modules
        makers = [item for item in statements if item.kind == "other" and _MAKES_A_GENERATOR.search(item.source)]
        generators = {RANDOM_STATE}.union(*(item.binds for item in makers))
        for index, item in enumerate(statements):
            for table, names in (
                (self._definitions if _is_definition(item) else self._binding, item.binds),
                (self._changing, item.stores_into | (item.passes & data) | (needs_of(item) & generators)),
                (self._reading, item.reads),
                (self._sharing, item.shares & data),
            ):
                for name in names:
                    table[name].append(index)

    def behind(self, wanted: Iterable[str], replaced: Collection[str]) -> tuple[set[int], set[str]]:
        chosen: set[int] = set()
        names: set[str] = set()
        followed: set[int] = set()
        statements, waiting = list(self._always), list(wanted)
        while statements or waiting:
            if waiting:
                name = waiting.pop()
                if name not in names and name not in replaced:
                    statements += self._binding[name] + self._definitions[name][-1:] + self._changes(name, followed)
                names.add(name)
            elif (index := statements.pop()) not in chosen:
                chosen.add(index)
                waiting += needs_of(self._statements[index])
                statements += self._older_definitions(index, replaced)
        return chosen, names

    def _changes(self, name: str, followed: set[int]) -> list[int]:
        """The statements that change a name's data: themselves, under another name, or through any chain of calls."""
        aliases = [name]
        for alias in aliases:
            sharing = set(self._sharing[alias]) - followed
            followed |= sharing
            aliases += [other for index in sharing for other in self._statements[index].binds]
        found, seen = [], set()
        waiting = [index for alias in aliases for index in self._changing[alias]]
        while waiting:
            if (index := waiting.pop()) in seen:
                continue
            seen.add(index)
            item = self._statements[index]
            if _is_definition(item) or is_lambda(item):
                for function in item.binds:
                    waiting += self._reading[function]
                    found += [i for i in self._reading[function] if function in self._statements[i].reads_at_once]
            else:
                found.append(index)
        return found

    def _older_definitions(self, position: int, replaced: Collection[str]) -> list[int]:
        """A `def` that a later one replaces still counts where a statement in between uses it: `old = softmax`."""
        found = []
        names = set(self._statements[position].reads_at_once)
        waiting = list(names)
        while waiting:
            name = waiting.pop()
            count = 0 if name in replaced else bisect.bisect_left(self._definitions[name], position)
            if count:
                found.append(self._definitions[name][count - 1])
                new = self._statements[found[-1]].reads - names
                names |= new
                waiting += new
        return found


def _is_definition(item: Statement) -> bool:
    return item.kind in ("def", "stub")


def is_lambda(item: Statement) -> bool:
    return bool(re.match(r"\w+\s*=\s*lambda\b", item.source))


def _holds_data(item: Statement) -> bool:
    return item.kind == "other" or item.source.startswith("class ")
