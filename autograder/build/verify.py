"""The author's check: solutions pass, stubs score 0, each mistake gets its own name, and no answer is released."""

import io
import json
import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from autograder.build.cache import load_exam, load_plain
from autograder.build.declarations import Form
from autograder.course.folder import Course
from autograder.engine.assess import Assessment
from autograder.engine.execute.sandbox import Sandbox
from autograder.engine.model.released import ReleasedNotebook
from autograder.engine.notebook.program import Program
from autograder.gradebook.grader import Grader
from autograder.gradebook.submission import Submission
from autograder.student.practice import DATA_FILE

_SOLUTION = re.compile(r"#+ BEGIN SOLUTION(.*?)#+ END SOLUTION", re.DOTALL)
_TELLING_LENGTH = 24  # shorter lines, such as `return output, weights`, give nothing away


def verify_answers(root: Path, name: str, stubs: list[str]) -> tuple[int, list[str]]:
    """How many forms of mistakes were tried, and what is wrong. `stubs` are the released notebook's code cells."""
    course = Course(root)
    lesson, exam = course.lessons[name], load_exam(course, name, hidden=True)
    exam.rules = replace(exam.rules, points=dict.fromkeys(exam.exercises, 100.0))
    compiled = load_plain(course, name, hidden=False)
    problems: list[str] = compiled["problems"]
    forms = [Form(**form) for form in load_plain(course, name, hidden=True)["forms"]]
    with Sandbox(exam.rules.limits, [root]) as sandbox:
        for cases, variant in (("hidden", exam), ("practice", replace(exam, hidden=None))):
            for exercise, result in Assessment(variant, lesson.program, sandbox).all().items():
                if result.status != "passed":
                    reason = " ".join(finding.message for finding in result.findings)
                    problems.append(f"{exercise}: the solution does not pass the {cases} cases. {reason}")
        for exercise, result in Assessment(exam, Program(stubs), sandbox).all().items():
            if result.status != "not_attempted" or result.score:
                problems.append(f"{exercise}: the released stub counts as an answer. Check its SOLUTION markers.")
        for form in forms:
            answer = lesson.answers[form.exercise]
            if (source := form.applied_to(answer)) is None:
                continue  # the compiler has reported it
            program = Program([source if cell == answer else cell for cell in lesson.program.sources])
            result = Assessment(exam, program, sandbox).one(form.exercise)
            named = [finding.id for finding in result.findings]
            if result.score == result.max_score:
                problems.append(f"{form.id}: the hidden cases do not catch it")
            elif named[:1] != [form.id]:
                problems.append(f"{form.id}: it is reported as {', '.join(named)}")
    return len(forms), problems


def failing_test_cells(course: Course, template: ReleasedNotebook) -> list[str]:
    """Hand in the solution itself, to see that it passes the lesson's ordinary nbgrader tests."""
    if not any(item.kind == "test" for item in template.items):
        return []
    with tempfile.TemporaryDirectory() as folder, closing(Grader(course, template)) as grader:
        shutil.copy(course.lessons[template.assignment].path, folder)
        result, _ = grader.grade(Submission(Path(folder)))
    return [f"the solution does not pass {item.findings[0].message}" for item in result.tests.values() if item.findings]


def leaks(course: Course, name: str, files: dict[Path, bytes]) -> Iterator[str]:
    lines = {
        _squeezed(line): exercise
        for lesson in [*course.prerequisites(name), course.lessons[name]]
        for exercise, source in lesson.answers.items()
        for body in _SOLUTION.findall(source)
        for line in (line.partition("#")[0] for line in body.split("\n"))
    }
    for path, content in files.items():
        text = _squeezed(_text_of(path, content))
        for marker in ("BEGINSOLUTION", "BEGINHIDDENTESTS"):
            if marker in text:
                yield f"{path.name} holds a solution or a hidden test"
        for line, exercise in lines.items():
            if len(line) >= _TELLING_LENGTH and line in text:
                yield f"{path.name} holds a line of the answer to {exercise}: {line}"


def _text_of(path: Path, content: bytes) -> str:
    if path.suffix == ".ipynb":
        return "\n".join("".join(cell["source"]) for cell in json.loads(content)["cells"])
    if path.name.startswith("checker_") and path.suffix == ".zip":
        return zipfile.ZipFile(io.BytesIO(content)).read(DATA_FILE).decode().replace('\\"', '"')
    return content.decode(errors="replace")


def _squeezed(text: str) -> str:
    return re.sub(r"\s+", "", text).replace("'", '"')
