"""The author's check: solutions pass, stubs score 0, each mistake gets its own name, and no answer is released."""

import io
import json
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

from autograder.build.bundles import load_bundle
from autograder.build.cache import load_compiled
from autograder.build.declarations import Form
from autograder.build.release import failing_references
from autograder.build.texts import unused_texts
from autograder.course.folder import Course
from autograder.engine.assess import Assessment
from autograder.engine.checker import BUNDLE_FILE
from autograder.engine.execute.executors import new_executor
from autograder.engine.model.released import ReleasedNotebook
from autograder.engine.notebook.program import Program
from autograder.engine.notebook.source import defined_in
from autograder.grading.grade import grade

_SOLUTION = re.compile(r"#+ BEGIN SOLUTION(.*?)#+ END SOLUTION", re.DOTALL)
_TELLING_LENGTH = 24  # shorter lines, such as `return output, weights`, give nothing away


def verify_answers(root: Path, released: ReleasedNotebook) -> tuple[int, list[str]]:
    """How many forms of mistakes were tried, and what is wrong."""
    course, name = Course(root), released.assignment
    lesson, bundle = course.lessons[name], load_bundle(course, name, hidden=True, released=released)
    bundle = bundle.with_rules(points=dict.fromkeys(bundle.exercises, 100.0), reveal="cause", shares={})
    practice, hidden = (load_compiled(course, name, hidden=kind) for kind in (False, True))
    problems = practice["problems"] + unused_texts(course, name, practice["phrases"] + hidden["phrases"])
    stubs = Program([cell["source"] for cell in released.cells if cell["cell_type"] == "code"])
    with new_executor(bundle.rules.limits, [root]) as executor:
        problems += failing_references(bundle, lesson, executor)
        for exercise, result in Assessment(bundle, stubs, executor).all().items():
            if result.status != "not_attempted" or result.score:
                problems.append(f"{exercise}: the released stub counts as an answer. Check its SOLUTION markers.")
        for form in (Form(**stored) for stored in hidden["forms"]):
            edited = [form.applied_to(item) if form.exercise in defined_in(item) else item for item in lesson.reference]
            if None in edited:
                continue  # the compiler has reported it
            result = Assessment(bundle, Program([item or "" for item in edited]), executor).one(form.exercise)
            named = [finding.id for finding in result.findings]
            if result.status == "passed":
                problems.append(f"{form.id}: the hidden cases do not catch it")
            elif named[:1] != [form.id]:
                problems.append(f"{form.id}: it is reported as {', '.join(named)}")
        if any(item.kind == "test" for item in released.items):
            tests = grade(bundle, {lesson.path.name: lesson.text.encode()}, executor).tests.values()
            problems += [f"the solution does not pass {test.findings[0].message}" for test in tests if test.findings]
    return len(hidden["forms"]), problems


def leaks(course: Course, name: str, files: dict[Path, bytes]) -> Iterator[str]:
    lines = {
        _squeezed(line): exercise
        for lesson in [*course.prerequisites(name), course.lessons[name]]
        for exercise, source in lesson.answers.items()
        for body in _SOLUTION.findall(source)
        for line in (line.partition("#")[0] for line in body.split("\n"))
    }
    seed = course.seed_path.read_bytes().strip() if course.seed_path.is_file() else b""
    for path, content in files.items():
        text = _squeezed(_text_of(path, content))
        if len(seed) >= _TELLING_LENGTH and (seed in content or seed.decode(errors="replace") in text):
            yield f"{path.name} holds the seed of the hidden cases"
        if _is_checker(path) and any(map(json.loads(_bundle_in(content)).get, ("hidden", "references"))):
            yield f"{path.name} holds hidden cases or reference answers"
        for marker in ("BEGINSOLUTION", "BEGINHIDDENTESTS"):
            if marker in text:
                yield f"{path.name} holds a solution or a hidden test"
        for line, exercise in lines.items():
            if len(line) >= _TELLING_LENGTH and line in text:
                yield f"{path.name} holds a line of the answer to {exercise}: {line}"


def _text_of(path: Path, content: bytes) -> str:
    if path.suffix == ".ipynb":
        return "\n".join("".join(cell["source"]) for cell in json.loads(content)["cells"])
    if _is_checker(path):
        return _bundle_in(content).replace('\\"', '"')
    return content.decode(errors="replace")


def _is_checker(path: Path) -> bool:
    return path.name.startswith("checker_") and path.suffix == ".zip"


def _bundle_in(checker: bytes) -> str:
    return zipfile.ZipFile(io.BytesIO(checker)).read(BUNDLE_FILE).decode()


def _squeezed(text: str) -> str:
    return re.sub(r"\s+", "", text).replace("'", '"')
