"""An instructor's ordinary nbgrader test cells, run in the same confinement as the kit's exercises."""

import builtins
import math
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from autograder.engine.assess import Exam, given_for
from autograder.engine.diagnose.crashes import explain_stop
from autograder.engine.diagnose.evidence import Clue, symptom
from autograder.engine.execute.outcome import Error
from autograder.engine.execute.runner import Runner, reading_reply
from autograder.engine.execute.sandbox import Sandbox, Stopped
from autograder.engine.findings import to_findings
from autograder.engine.model.released import Item, ReleasedNotebook
from autograder.engine.model.result import ExerciseResult
from autograder.engine.notebook.dependencies import needs_of
from autograder.engine.notebook.program import Program
from autograder.engine.notebook.read import Cell
from autograder.engine.notebook.source import parse_cell
from autograder.engine.notebook.statement import Statement
from autograder.grading.restore import PlacedCell

_ENDS_IN_A_SEMICOLON = re.compile(r"^[^#\n]*;\s*(#[^\n]*(\n\s*|\Z))*\Z", re.MULTILINE)


@dataclass
class PlainTests:
    template: ReleasedNotebook
    exam: Exam
    files: Mapping[str, bytes]
    asked: Collection[str]
    """The names that the reference answers bind. All others that a test uses are the instructor's, or builtins."""

    def run(self, item: Item, slots: list[PlacedCell], cells: list[Cell], sandbox: Sandbox) -> ExerciseResult:
        exam, above = self.exam, slots[: [slot.label for slot in slots].index(item.cell)]
        source = self.template.whole_sources[item.cell]
        test = parse_cell(source).statements
        hides_its_value = bool(_ENDS_IN_A_SEMICOLON.search(source))
        reads = {name for statement in test for name in needs_of(statement)}
        code = self._program(above, cells).slice(reads, given=exam.earlier)
        given = given_for(code.names, exam.earlier, {name: exam.stand_ins[name] for name in exam.earlier})
        # The student's code may have rebound what the test relies on, by accident or not.
        own = Program([self._source(slot) for slot in above if not slot.is_answer]).slice(reads, given=self.asked)
        bound = {name for _, statement in own.statements for name in statement.binds}
        try:
            reply = Runner(sandbox, item.name, code, given, [], exam.earlier).ask(
                "test",
                test=[statement.source for statement in test] + ["None"] * hides_its_value,
                tools=[s.source for _, s in own.statements if s.kind in ("import", "def", "constant")],
                builtins=sorted(own.names.intersection(vars(builtins)).difference(bound, self.asked)),
                files={name: data.hex() for name, data in self.files.items()},
            )
            with reading_reply():
                score, clues = _score(reply, item.points)
        except Stopped as stop:
            score, clues = 0.0, [explain_stop(stop, exam.rules.limits)]
        findings = to_findings(item.name, clues, None, [], exam.rules, [])
        return ExerciseResult("failed" if clues else "passed", score, item.points, findings)

    def _source(self, slot: PlacedCell) -> str:
        if slot.original["cell_type"] != "code":
            return ""
        return slot.source if slot.is_answer else self.template.whole_sources.get(slot.label or "", slot.source)

    def _program(self, above: list[PlacedCell], cells: list[Cell]) -> Program:
        """The code above the test. What that leaves undefined may come from anywhere in the student's notebook."""
        sources: list[str] = []
        for slot in above:
            sources += [self._source(slot)] * (slot.is_present or not slot.is_answer)
            sources += [cell.source for cell in slot.added if cell.kind == "code"]
        bound = {name for item in _statements(sources) if item.kind != "stub" for name in item.binds}
        everywhere = _statements([cell.source for cell in cells if cell.kind == "code"])
        strays = [item for item in everywhere if item.binds - bound and item.kind != "stub"]
        first = [item.source for item in strays if item.kind == "import"]
        last = [item.source for item in strays if item.kind != "import" and item.binds.isdisjoint(bound)]
        return Program(first + sources + last)


def _statements(sources: list[str]) -> list[Statement]:
    return [item for source in sources for item in parse_cell(source).statements]


def _score(reply: dict[str, object], points: float) -> tuple[float, list[Clue]]:
    if isinstance(error := reply.get("error"), dict):
        # An assert's message may quote a hidden test or its expected values, and so may a class that the student names.
        name = Error.from_plain(error).type
        return 0.0, [symptom("symptom.test-cell", error=name if name in vars(builtins) else "Exception")]
    value = reply["value"]
    if value is None or value is True:
        return points, []
    score = float(value)  # type: ignore[arg-type]
    score = 0.0 if math.isnan(score) else min(max(score, 0.0), points)
    return score, [] if score == points and value is not False else [symptom("symptom.test-cell-partly", score=score)]
