"""`kit`, the object behind a notebook's checks."""

import ast
import json
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from autograder.engine.assess import Assessment
from autograder.engine.diagnose.clues import symptom
from autograder.engine.execute.executors import new_executor
from autograder.engine.findings import to_findings
from autograder.engine.html import prose
from autograder.engine.model.enums import Status
from autograder.engine.model.result import ExerciseResult
from autograder.engine.notebook.program import Program
from autograder.engine.notebook.read import clean_source
from autograder.engine.stand_ins import stand_ins_for
from autograder.errors import KitError
from autograder.student import views
from autograder.student.bundles import practice_bundle
from autograder.student.earlier import find_notebook, load_functions

T = TypeVar("T")

_BAR_WIDTH = 30


def start(assignment: str, namespace: dict[str, Any], language: str | None = None) -> "Kit":
    """Prepare the checks, and put the student's answers from earlier assignments into `namespace`."""
    previous = namespace.get("kit")
    if isinstance(previous, Kit):
        previous._executor.close()
    try:
        return Kit(assignment, namespace, language)
    except KitError as error:
        raise SystemExit(str(error)) from None


def _shell() -> Any:
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None


def _show(rich: str, plain: str) -> None:
    if _shell():
        sys.modules["IPython"].display.display({"text/html": rich, "text/plain": plain}, raw=True)
    else:
        print(plain)


class Kit:
    def __init__(self, assignment: str, namespace: dict[str, Any], language: str | None) -> None:
        self._assignment, self._folder = assignment, Path.cwd()
        self._bundle = practice_bundle(assignment, self._folder, language)
        self._words = self._bundle.words
        # It is the student's own code, and a hosted notebook's kernel may refuse what confinement asks of it.
        self._executor = new_executor(self._bundle.rules.limits, confined=False)
        self._verdicts: dict[str, bool] = {}
        self._earlier: dict[str, Program] = {}
        for name, exercises in self._bundle.prerequisites.items():
            self._pick_up(name, exercises)
        namespace.update(load_functions(stand_ins_for(frozenset(self._earlier), self._bundle.earlier, self._earlier)))
        if int(np.__version__.partition(".")[0]) < 2:
            self._tell("check.old-numpy", version=np.__version__)
        self._has_font = _use_font(self._words.say("language.fonts"))

    def check(self, name: str) -> None:
        """Run an exercise on the practice cases, and say what to fix."""
        if name not in self._bundle.exercises:
            return self._tell("check.unknown", name=name, names=self._bundle.exercises)
        result = self._result(name, self._program())
        hints = self._words.numbered(f"hints.{name}")
        text = views.result_text(name, result, self._words)
        _show(views.result_html(name, result, hints, self._words), text)
        if result.status != "passed" and os.environ.get("NBGRADER_VALIDATING") and name in self._bundle.rules.points:
            raise AssertionError(text)  # the only kind of failure that `nbgrader validate` sees
        return None

    def ready(self, *names: str) -> bool:
        """Whether these exercises pass, so that a picture can be drawn from them."""
        program = self._program()
        if waiting := [name for name in names if not self._passes(name, program)]:
            self._tell("check.waiting", names=waiting)
        return not waiting

    def progress(self) -> None:
        program = self._program()
        statuses = {name: self._status(name, program) for name in self._bundle.rules.points}
        _show(*views.progress(statuses, self._words))

    def text(self, english: str, japanese: str | None = None) -> str:
        return self._words.of_notebook(english, japanese)

    def label(self, english: str, japanese: str | None = None) -> str:
        """Words in a picture. Without a font for them, English is better than empty boxes."""
        return self.text(english, japanese) if self._has_font else english

    def bar(self, steps: Sequence[T]) -> Iterator[T]:
        """Go through `steps` with a progress bar."""
        drawn = -1
        for done, step in enumerate(steps, 1):
            yield step
            if (filled := _BAR_WIDTH * done // len(steps)) > drawn:
                drawn = filled
                print(f"\r{'█' * filled}{'░' * (_BAR_WIDTH - filled)} {done}/{len(steps)}", end="", flush=True)
        print()

    def _tell(self, key: str, **facts: Any) -> None:
        text = self._words.say(key, **facts)
        _show(views.box(f"<p>{prose(text)}</p>"), text)

    def _pick_up(self, assignment: str, exercises: list[str]) -> None:
        program = find_notebook(assignment, exercises, self._folder)
        self._earlier |= {name: program for name in exercises if program and program.definition(name)}
        if changed := [name for name in exercises if name in self._earlier and self._has_other_parameters(name)]:
            self._tell("check.earlier-changed", assignment=assignment, names=changed)
        used = {other for name in self._bundle.exercises for other in self._bundle.practice[name].calls}
        if missing := [name for name in exercises if name in used and name not in self._earlier]:
            self._tell("check.earlier-missing", assignment=assignment, names=missing)
        elif any(name in self._earlier for name in exercises):
            print(self._words.say("check.earlier-loaded", assignment=assignment))

    def _has_other_parameters(self, name: str) -> bool:
        definition = self._earlier[name].definition(name)
        function = ast.parse(definition[1].source).body[0] if definition else None
        if not isinstance(function, ast.FunctionDef):
            return False
        own = [argument.arg for argument in function.args.args + function.args.kwonlyargs]
        return own != self._bundle.practice[name].parameters

    def _program(self) -> Program:
        """What the kernel has run so far. Checks run it apart, as grading does, so a runaway cannot hang the kernel."""
        if shell := _shell():
            return Program([clean_source(cell) for cell in shell.history_manager.input_hist_raw], is_history=True)
        return find_notebook(self._assignment, self._bundle.exercises, self._folder) or Program([])

    def _assessment(self, name: str, program: Program) -> Assessment:
        earlier = {other: source for other, source in self._earlier.items() if not program.definition(other)}
        return Assessment(self._bundle, earlier.get(name, program), self._executor, earlier)

    def _passes(self, name: str, program: Program) -> bool:
        if name not in self._bundle.practice:
            return False
        assessment = self._assessment(name, program)
        if assessment.program.syntax_error_in([name]):
            return False
        code = assessment.code(name)
        slices = [code.slice, *dict(code.stand_ins).values()]
        key = json.dumps([name, *([item.source for _, item in own.statements] for own in slices)])
        if key not in self._verdicts:
            self._verdicts[key] = assessment.passes(name)
        return self._verdicts[key]

    def _result(self, name: str, program: Program) -> ExerciseResult:
        """A student has no stand-ins, so a fault in an earlier answer must not be blamed on this one."""
        assessment = self._assessment(name, program)
        called = assessment.code(name).slice.names
        waiting = [other for other in self._bundle.before(name) if other in called and not self._passes(other, program)]
        if not waiting or self._passes(name, program):
            return assessment.one(name)
        findings = to_findings(self._bundle, name, [symptom("slip.waits", names=waiting)])
        return ExerciseResult(Status.FAILED, 0.0, 0.0, findings)

    def _status(self, name: str, program: Program) -> Status:
        if self._passes(name, program):
            return Status.PASSED
        return Status.FAILED if program.is_attempted(name) else Status.NOT_ATTEMPTED


def _use_font(choices: str) -> bool:
    """Whether matplotlib can draw the language now."""
    if not choices:
        return True
    import matplotlib
    from matplotlib import font_manager

    installed = {font.name for font in font_manager.fontManager.ttflist}
    fonts = [name for name in choices.split(", ") if name in installed]
    if fonts:
        matplotlib.rcParams["font.family"] = ["DejaVu Sans", fonts[0]]
    return bool(fonts)
