"""An instructor's ordinary nbgrader test cells, run in the same confinement as the kit's exercises."""

import builtins
import math
import re

from autograder.engine.diagnose.clues import Clue, symptom
from autograder.engine.diagnose.crashes import explain_stop
from autograder.engine.execute.outcome import Error
from autograder.engine.execute.protocol import Code, Executor, Stopped
from autograder.engine.execute.runner import Runner
from autograder.engine.execute.test_cell import RunTestCell
from autograder.engine.findings import to_findings
from autograder.engine.model.bundle import Bundle
from autograder.engine.model.enums import Status
from autograder.engine.model.released import Item, ReleasedNotebook
from autograder.engine.model.result import ExerciseResult
from autograder.engine.notebook.dependencies import needs_of
from autograder.engine.notebook.program import Program, Slice
from autograder.engine.notebook.read import Cell
from autograder.engine.notebook.source import parse_cell
from autograder.engine.notebook.statement import Statement
from autograder.engine.stand_ins import reference_programs, stand_ins_for
from autograder.grading.restore import PlacedCell

_ENDS_IN_A_SEMICOLON = re.compile(r"^[^#\n]*;\s*(#[^\n]*(\n\s*|\Z))*\Z", re.MULTILINE)


def run_test_cell(
    bundle: Bundle, item: Item, placed: list[PlacedCell], cells: list[Cell], executor: Executor
) -> ExerciseResult:
    released, earlier = bundle.notebook, bundle.earlier
    assert released
    above = placed[: [place.label for place in placed].index(item.cell)]
    source = released.whole_sources[item.cell]
    statements = parse_cell(source).statements
    test = [statement.source for statement in statements]
    if _ENDS_IN_A_SEMICOLON.search(source):  # which hides the last value
        test.append("None")
    reads = {name for statement in statements for name in needs_of(statement)}
    program = _program(released, above, cells)
    # Any name that no answer binds is the instructor's or a builtin, and the student's code may have rebound it.
    asked = {*released.answer_names, *earlier}
    own = Program([_source(released, place) for place in above if not place.is_answer]).slice(reads, replaced=asked)
    tools = [statement.source for _, statement in own.statements if statement.kind in ("import", "def", "constant")]
    bound = {name for _, statement in own.statements for name in statement.binds}
    unbound = sorted(own.names.intersection(vars(builtins)).difference(bound, asked))

    def attempt(needed: Slice) -> tuple[float, list[Clue]]:
        stand_ins = stand_ins_for(needed.names | reads, earlier, reference_programs(bundle))
        runner = Runner(executor, Code(item.name, needed, stand_ins, earlier, [], bundle.files))
        try:
            return _score(runner.run(lambda code: RunTestCell(code, test, tools, unbound)), item.points)
        except Stopped as stop:
            return 0.0, [explain_stop(stop, bundle.rules.limits)]

    score, clues = attempt(program.slice(reads, replaced=earlier))
    if clues:  # before a mark is taken, run the cells above as a kernel would
        score, clues = max((score, clues), attempt(program.whole()), key=lambda pair: (pair[0], not pair[1]))
    return ExerciseResult(
        Status.FAILED if clues else Status.PASSED, score, item.points, to_findings(bundle, item.name, clues)
    )


def _source(released: ReleasedNotebook, place: PlacedCell) -> str:
    if place.original["cell_type"] != "code":
        return ""
    return place.source if place.is_answer else released.whole_sources.get(place.label or "", place.source)


def _program(released: ReleasedNotebook, above: list[PlacedCell], cells: list[Cell]) -> Program:
    """The code above the test. What that leaves undefined may come from anywhere in the student's notebook."""
    sources: list[str] = []
    for place in above:
        if place.is_present or not place.is_answer:
            sources.append(_source(released, place))
        sources += [cell.source for cell in place.added if cell.kind == "code"]
    bound = {name for item in _statements(sources) if item.kind != "stub" for name in item.binds}
    everywhere = _statements([cell.source for cell in cells if cell.kind == "code"])
    strays = [item for item in everywhere if item.binds - bound and item.kind != "stub"]
    first = [item.source for item in strays if item.kind == "import"]
    last = [item.source for item in strays if item.kind != "import" and item.binds.isdisjoint(bound)]
    return Program(first + sources + last)


def _statements(sources: list[str]) -> list[Statement]:
    return [item for source in sources for item in parse_cell(source).statements]


def _score(value: Error | float | None, points: float) -> tuple[float, list[Clue]]:
    if isinstance(value, Error):
        # An assert's message may quote a hidden test or its expected values, and so may a class that the student names.
        name = value.type
        return 0.0, [symptom("symptom.test-cell", error=name if name in vars(builtins) else "Exception")]
    if value is None or value is True:
        return points, []
    score = 0.0 if math.isnan(value) else min(max(float(value), 0.0), points)
    return score, [] if score == points and value is not False else [symptom("symptom.test-cell-partly", score=score)]
