"""An instructor's ordinary nbgrader test cells, run in the same confinement as the kit's exercises."""

import math
from collections.abc import Mapping

from autograder.engine.assess import Exam, given_for
from autograder.engine.diagnose.crashes import explain_stop
from autograder.engine.diagnose.evidence import Clue, symptom
from autograder.engine.findings import to_findings
from autograder.engine.read.program import Program
from autograder.engine.read.source import parse_cell
from autograder.engine.result import ExerciseResult
from autograder.engine.run.outcome import Error
from autograder.engine.run.runner import Runner, reading_reply
from autograder.engine.run.sandbox import Sandbox, Stopped
from autograder.grading.restore import Slot
from autograder.grading.template import Item, Template


def run_test_cell(
    item: Item, slots: list[Slot], template: Template, exam: Exam, sandbox: Sandbox, files: Mapping[str, bytes]
) -> ExerciseResult:
    above: list[str] = []
    for slot in slots:
        if slot.label == item.cell:
            break
        if slot.original["cell_type"] == "code":
            above.append(slot.source if slot.is_answer else template.whole_sources.get(slot.label or "", slot.source))
        above += [cell.source for cell in slot.added if cell.kind == "code"]
    test = parse_cell(template.whole_sources[item.cell]).statements
    code = Program(above).slice({name for statement in test for name in statement.reads}, given=exam.earlier)
    given = given_for(code.names, exam.earlier, {name: exam.stand_ins[name] for name in exam.earlier})
    runner = Runner(sandbox, item.name, code, given, [], exam.earlier)
    try:
        reply = runner.ask(
            "test", test=[s.source for s in test], files={name: data.hex() for name, data in files.items()}
        )
        with reading_reply():
            score, clues = _score(reply, item.points)
    except Stopped as stop:
        score, clues = 0.0, [explain_stop(stop, exam.rules.limits)]
    findings = to_findings(item.name, clues, None, [], exam.rules, [])
    return ExerciseResult("failed" if clues else "passed", score, item.points, findings)


def _score(reply: dict[str, object], points: float) -> tuple[float, list[Clue]]:
    if isinstance(error := reply.get("error"), dict):
        # An assert's message may quote a hidden test or its expected values.
        return 0.0, [symptom("symptom.test-cell", error=Error.from_plain(error).type)]
    value = reply["value"]
    if value is None or value is True:
        return points, []
    score = float(value)  # type: ignore[arg-type]
    score = 0.0 if math.isnan(score) else min(max(score, 0.0), points)
    return score, [] if score == points and value is not False else [symptom("symptom.test-cell-partly", score=score)]
