"""Work out from the reference what the diagnosis needs to probe an answer. A declaration says nothing of it."""

import ast
import contextlib
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from autograder.build.catalogue import Reference
from autograder.engine.diagnose.batches import BATCH_RANKS, WAYS_TO_JOIN, Named, call_at, labelled_leaves
from autograder.engine.diagnose.behaviour import value_keys
from autograder.engine.diagnose.nudges import WAYS_TO_NUDGE, are_identical, nudged, paths_in
from autograder.engine.execute.outcome import Outcome
from autograder.engine.judge import Verdict, judge
from autograder.engine.model.exercise import Batching, CompiledCase, CompiledExercise, Effect
from autograder.engine.model.rules import Tolerance
from autograder.engine.model.values import leaves

_MAX_SPARE_CASES = 5
_MAX_VALUES = 400
_SEEN = "__seen__"

Call = Callable[[Named], Any]


def add_probes(
    exercise: CompiledExercise, reference: Reference, drawn: list[CompiledCase], tolerance: Tolerance
) -> None:
    """`drawn` is a second draw of the cases."""
    known = [case.calls for case in exercise.cases]
    fresh = [case for case in drawn if case.is_probed and case.calls not in known]
    exercise.spare_cases = fresh[:: len(fresh) // _MAX_SPARE_CASES + 1]
    cases = [case for case in exercise.cases if case.is_probed]

    def call(arguments: Named) -> Any:
        return exercise.call(reference.function, arguments)

    _add_batching(exercise, cases + exercise.spare_cases, call, tolerance)
    exercise.effects = list(_effects(exercise, call))
    seen: list[int] = []

    def see(value: Any) -> Any:
        seen.extend(value_keys(value))
        return value

    with reference.rewritten(lambda source: _Watching().visit(ast.parse(source)), {_SEEN: see}):
        for case in cases:
            seen.clear()
            with contextlib.suppress(Exception):  # `verify` reports a reference that fails
                call(exercise.named(case))
            given = {key for leaf in leaves(case.inputs) for key in value_keys(leaf)}
            case.values = [key for key in dict.fromkeys(seen) if key not in given][:_MAX_VALUES]


class _Watching(ast.NodeTransformer):
    """Passes what each operation gives through a function that sees it."""

    def visit(self, node: ast.AST) -> Any:
        self.generic_visit(node)
        is_operation = isinstance(node, (ast.BinOp, ast.Call, ast.Compare, ast.UnaryOp, ast.Subscript, ast.Name))
        if isinstance(node, ast.expr) and is_operation and isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
            return ast.fix_missing_locations(ast.copy_location(ast.Call(ast.Name(_SEEN, ast.Load()), [node], []), node))
        return node


def _axes_by_label(values: Iterable[Any]) -> dict[str, set[int]]:
    axes = defaultdict(set)
    for label, leaf in itertools.chain.from_iterable(map(labelled_leaves, values)):
        if isinstance(leaf, (np.ndarray, float)):
            axes[label].add(np.ndim(leaf))
    return axes


def _add_batching(exercise: CompiledExercise, cases: Sequence[CompiledCase], call: Call, tolerance: Tolerance) -> None:
    """An array whose number of axes varies between cases is taken to have batch axes. The reference confirms it."""
    inputs = _axes_by_label(map(exercise.named, cases))
    batching = Batching({label: min(axes) for label, axes in inputs.items() if len(axes) > 1}, {})
    if not batching.item_axes:
        return

    def verdict_at(rank: int, case: CompiledCase) -> Verdict | None:
        try:
            value = call_at(rank, call, exercise.named(case), case.batch, batching)
        except Exception:  # the guess does not fit this case
            return None
        return judge(case, [Outcome(value)], tolerance)

    for case in cases:
        arrays = [(label, leaf) for label, leaf in labelled_leaves(exercise.named(case)) if label in batching.item_axes]
        shapes = [np.shape(leaf)[: np.ndim(leaf) - batching.item_axes[label]] for label, leaf in arrays]
        with contextlib.suppress(ValueError):
            case.batch = list(np.broadcast_shapes(*shapes))
    labels = list(_axes_by_label(case.expected for case in cases))
    sample = sorted((case for case in cases if np.prod(case.batch) > 1), key=lambda case: case.size)[:3]
    fitting: dict[str, list[str]] = defaultdict(list)
    for way, case in itertools.product(WAYS_TO_JOIN, sample):
        batching.joins = dict.fromkeys(labels, way)
        verdict = verdict_at(0, case)
        for (label, _), part in zip(labelled_leaves(case.expected), verdict.parts if verdict else [], strict=False):
            fitting[label] += [] if part.fault else [way]
    batching.joins = {label: max(ways, key=ways.count) for label, ways in fitting.items() if ways}
    for case in cases:
        case.ranks = [rank for rank in BATCH_RANKS if (verdict := verdict_at(rank, case)) and not verdict.fault]
    if any(len(case.ranks) > 1 for case in cases):
        exercise.batching = batching


def _effects(exercise: CompiledExercise, call: Call) -> Iterator[Effect]:
    """For each argument, and each entry of a dictionary, two cases on which the right result depends on it."""
    found: dict[tuple[str, ...], list[int]] = defaultdict(list)
    probed = [(index, case) for index, case in enumerate(exercise.cases) if case.is_probed]
    for index, case in sorted(probed, key=lambda pair: (-len(pair[1].ranks), len(pair[1].batch))):
        for path, way in itertools.product(paths_in(exercise.named(case)), WAYS_TO_NUDGE):
            if index in found[path] or len(found[path]) == 2:
                continue
            with contextlib.suppress(Exception):  # the exercise does not allow the nudged value
                if _differ(call(exercise.named(case)), call(nudged(exercise.named(case), path, way))):
                    found[path].append(index)
                    yield Effect(list(path), index, way)


def _differ(first: Any, second: Any) -> bool:
    """By more than rounding: the keys' bias changes no attention weight."""
    pairs = zip(leaves(first), leaves(second), strict=True)
    return not are_identical(first, second) and not all(
        np.shape(one) == np.shape(other) and np.allclose(one, other, rtol=1e-6, atol=1e-12) for one, other in pairs
    )
