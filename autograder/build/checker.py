"""Write the students' checker."""

import io
import json
import stat
import zipfile
from dataclasses import replace
from typing import Any

from autograder.build.bundles import exercises_of, load_bundle
from autograder.build.cache import compile_missing, load_compiled
from autograder.course.folder import PACKAGE, Course
from autograder.engine.checker import BUNDLE_FILE
from autograder.engine.model.bundle import Bundle
from autograder.engine.model.exercise import CompiledExercise
from autograder.engine.words import kit_languages, kit_texts

_SHIPPED = ("__init__.py", "errors.py", "log.py", "engine/**/*.py")
_REVEALED_PARTS = {"hint": (), "cause": (".title", ".explanation"), "fix": (".title", ".explanation", ".fix")}


def student_bundle(course: Course, name: str) -> Bundle:
    """Without hidden cases, reference answers, and the words that the course does not reveal."""
    earlier = [lesson.name for lesson in course.prerequisites(name)]
    compile_missing(course, [*earlier, name], hidden=False)
    bundle = replace(load_bundle(course, name, hidden=False), references={})
    revealed = _REVEALED_PARTS[bundle.rules.reveal]
    bundle.texts = {
        language: {key: text for key, text in table.items() if not key.startswith("mistake.") or key.endswith(revealed)}
        for language, table in bundle.texts.items()
    }
    for other in earlier:  # to tell whether an earlier answer can be built on
        exercises = exercises_of(load_compiled(course, other, hidden=False))
        bundle.practice |= {name: _cases_only(exercise) for name, exercise in exercises.items()}
    return bundle


def _cases_only(exercise: CompiledExercise) -> CompiledExercise:
    return CompiledExercise(exercise.name, exercise.parameters, exercise.signature, exercise.groups, exercise.cases)


def checker_zip(course: Course, name: str) -> bytes:
    return zipped(engine_files("student/*.py") | {BUNDLE_FILE: compact(student_bundle(course, name).to_json())})


def engine_files(*more: str) -> dict[str, bytes]:
    """The engine with its words, and the package's files that match these patterns, by their path in a zip."""
    sources = sorted(path for pattern in (*_SHIPPED, *more) for path in PACKAGE.glob(pattern))
    files = {path.relative_to(PACKAGE.parent).as_posix(): path.read_bytes() for path in sources}
    files["autograder/engine/locales.json"] = compact({language: kit_texts(language) for language in kit_languages()})
    return files


def zipped(files: dict[str, bytes], executable: tuple[str, ...] = ()) -> bytes:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        for path, content in files.items():
            entry = zipfile.ZipInfo(path)  # its fixed date makes equal releases equal files
            if path in executable:
                entry.create_system, entry.external_attr = 3, (stat.S_IFREG | 0o755) << 16  # 3 is Unix
            writer.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return archive.getvalue()


def compact(data: Any) -> bytes:
    return json.dumps(data, ensure_ascii=False, separators=(",", ":")).encode()
