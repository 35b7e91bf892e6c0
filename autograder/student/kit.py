"""`kit`, the object behind a notebook's checks."""

import ast
import json
import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from autograder.engine.assess import Assessment, given_for
from autograder.engine.diagnose.evidence import symptom
from autograder.engine.execute.sandbox import Sandbox
from autograder.engine.findings import to_findings
from autograder.engine.html import prose
from autograder.engine.messages import say
from autograder.engine.model.result import ExerciseResult
from autograder.engine.notebook.program import Program
from autograder.engine.notebook.read import clean_source
from autograder.errors import KitError
from autograder.student import views
from autograder.student.earlier import find_notebook, load_functions
from autograder.student.practice import load_practice

T = TypeVar("T")

_JAPANESE_FONTS = (
    "Hiragino Sans",
    "Yu Gothic",
    "Meiryo",
    "MS Gothic",
    "Noto Sans CJK JP",
    "Noto Sans JP",
    "IPAexGothic",
    "IPAGothic",
    "TakaoGothic",
)
_BAR_WIDTH = 30


def start(assignment: str, namespace: dict[str, Any], language: str | None = None) -> "Kit":
    """Prepare the checks, and put the student's answers from earlier assignments into `namespace`."""
    previous = namespace.get("kit")
    if isinstance(previous, Kit):
        previous._sandbox.close()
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
        practice = load_practice(assignment, self._folder, language)
        self._exam, self._language = practice.exam, practice.exam.rules.language
        # It is the student's own code, and a hosted notebook's kernel may refuse what confinement asks of it.
        self._sandbox = Sandbox(self._exam.rules.limits, confined=False)
        self._verdicts: dict[str, bool] = {}
        self._earlier: dict[str, Program] = {}
        for name, exercises in practice.earlier.items():
            self._pick_up(name, exercises)
        namespace.update(load_functions(given_for(frozenset(self._earlier), self._exam.earlier, self._earlier)))
        if int(np.__version__.partition(".")[0]) < 2:
            self._tell("check.old-numpy", version=np.__version__)
        self._has_font = self._language == "ja" and _use_japanese_font()

    def check(self, name: str) -> None:
        """Run an exercise on the practice cases, and say what to fix."""
        if name not in self._exam.exercises:
            return self._tell("check.unknown", name=name, names=self._exam.exercises)
        result = self._result(name, self._program())
        hints = [hint[self._language] for hint in self._exam.practice[name].hints]
        text = views.result_text(name, result, self._language)
        _show(views.result_html(name, result, hints, self._language), text)
        if result.status != "passed" and os.environ.get("NBGRADER_VALIDATING") and name in self._exam.rules.points:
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
        statuses = {
            name: "passed"
            if self._passes(name, program)
            else "failed"
            if _is_attempted(name, program)
            else "not_attempted"
            for name in self._exam.rules.points
        }
        _show(*views.progress(statuses, self._language))

    def text(self, english: str, japanese: str) -> str:
        return japanese if self._language == "ja" else english

    def label(self, english: str, japanese: str) -> str:
        """Words in a picture. Without a Japanese font, English is better than empty boxes."""
        return japanese if self._has_font else english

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
        text = say(key, self._language, **facts)
        _show(views.box(f"<p>{prose(text)}</p>"), text)

    def _pick_up(self, assignment: str, exercises: list[str]) -> None:
        program = find_notebook(assignment, exercises, self._folder)
        self._earlier |= {name: program for name in exercises if program and program.definition(name)}
        if changed := [name for name in exercises if name in self._earlier and self._has_other_parameters(name)]:
            self._tell("check.earlier-changed", assignment=assignment, names=changed)
        used = {other for name in self._exam.exercises for other in self._exam.practice[name].calls}
        if missing := [name for name in exercises if name in used and name not in self._earlier]:
            self._tell("check.earlier-missing", assignment=assignment, names=missing)
        elif any(name in self._earlier for name in exercises):
            print(say("check.earlier-loaded", self._language, assignment=assignment))

    def _has_other_parameters(self, name: str) -> bool:
        definition = self._earlier[name].definition(name)
        function = ast.parse(definition[1].source).body[0] if definition else None
        if not isinstance(function, ast.FunctionDef):
            return False
        own = [argument.arg for argument in function.args.args + function.args.kwonlyargs]
        return own != self._exam.practice[name].parameters

    def _program(self) -> Program:
        """What the kernel has run so far. Checks run it apart, as grading does, so a runaway cannot hang the kernel."""
        if shell := _shell():
            return Program([clean_source(cell) for cell in shell.history_manager.input_hist_raw], is_history=True)
        return find_notebook(self._assignment, self._exam.exercises, self._folder) or Program([])

    def _assessment(self, name: str, program: Program) -> Assessment:
        earlier = {other: source for other, source in self._earlier.items() if not program.definition(other)}
        return Assessment(replace(self._exam, stand_ins=earlier), earlier.get(name, program), self._sandbox)

    def _passes(self, name: str, program: Program) -> bool:
        if name not in self._exam.practice:
            return False
        assessment = self._assessment(name, program)
        if assessment.program.syntax_error_in([name]):
            return False
        runner = assessment.runner(name)
        key = json.dumps(
            [
                name,
                *([item.source for _, item in code.statements] for code in (runner.code, *dict(runner.given).values())),
            ]
        )
        if key not in self._verdicts:
            self._verdicts[key] = assessment.passes(name)
        return self._verdicts[key]

    def _result(self, name: str, program: Program) -> ExerciseResult:
        """A student has no stand-ins, so a fault in an earlier answer must not be blamed on this one."""
        assessment = self._assessment(name, program)
        called = assessment.runner(name).code.names
        waiting = [other for other in self._exam.before(name) if other in called and not self._passes(other, program)]
        if not waiting or self._passes(name, program):
            return assessment.one(name)
        findings = to_findings(name, [symptom("slip.waits", names=waiting)], None, [], self._exam.rules, [])
        return ExerciseResult("failed", 0.0, 0.0, findings)


def _is_attempted(name: str, program: Program) -> bool:
    return bool(program.definition(name) or program.syntax_error_in([name]))


def _use_japanese_font() -> bool:
    import matplotlib
    from matplotlib import font_manager

    installed = {font.name for font in font_manager.fontManager.ttflist}
    fonts = [name for name in _JAPANESE_FONTS if name in installed]
    if fonts:
        matplotlib.rcParams["font.family"] = ["DejaVu Sans", fonts[0]]
    return bool(fonts)
