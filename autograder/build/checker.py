"""The students' checker: the engine and the practice cases in one zip, which Python imports as it is."""

import io
import json
import zipfile
from dataclasses import asdict
from typing import Any

from autograder.build.cache import compile_missing, load_plain
from autograder.course.folder import PACKAGE, Course
from autograder.student.practice import DATA_FILE, FORMAT

_SHIPPED = ("__init__.py", "errors.py", "engine/**/*.py", "student/*.py")
_WORDS_SHIPPED = {"hint": 0, "cause": 2, "fix": 3}


def practice_data(course: Course, name: str) -> dict[str, Any]:
    rules, earlier = course.rules(name), course.prerequisites(name)
    compile_missing(course, [*(lesson.name for lesson in earlier), name], hidden=False)
    packs = load_plain(course, name, hidden=False)["exercises"]
    kept = _WORDS_SHIPPED[rules.reveal]
    for pack in packs.values():
        for mistake in [*pack["mistakes"].values(), *filter(None, [pack["divisor"]])]:
            mistake["words"] = {language: words[:kept] or ["", ""] for language, words in mistake["words"].items()}
    exercises = list(packs)
    for lesson in earlier:  # their cases only, to tell whether an earlier answer can be built on
        for exercise, pack in load_plain(course, lesson.name, hidden=False)["exercises"].items():
            packs[exercise] = pack | {"mistakes": {}, "behaviours": [], "hints": [], "divisor": None}
    return {
        "format": FORMAT,
        "assignment": name,
        "rules": asdict(rules),
        "earlier": {lesson.name: list(lesson.answers) for lesson in earlier},
        "exercises": exercises,
        "packs": packs,
    }


def checker_zip(course: Course, name: str) -> bytes:
    sources = sorted(path for pattern in _SHIPPED for path in PACKAGE.glob(pattern))
    files = {path.relative_to(PACKAGE.parent).as_posix(): path.read_bytes() for path in sources}
    files[DATA_FILE] = json.dumps(practice_data(course, name), ensure_ascii=False, separators=(",", ":")).encode()
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        for path, content in files.items():  # ZipInfo's fixed date makes equal releases equal files
            writer.writestr(zipfile.ZipInfo(path), content, zipfile.ZIP_DEFLATED)
    return archive.getvalue()
