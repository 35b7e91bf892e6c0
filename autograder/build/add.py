"""Copy the kit's assignments into a course that exists. All is planned first, and nothing there is overwritten."""

import itertools
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomlkit

from autograder.course.folder import BUILT_IN, Course
from autograder.course.lesson import Lesson, files_under
from autograder.course.settings import unknown_name
from autograder.errors import KitError
from autograder.files import read_text, write_atomically

_IMPORT = re.compile(r"^(from|import) (\w+)\b", re.MULTILINE)


@dataclass
class Addition:
    course: Course
    settings: Any
    """`grading.toml`, with its comments."""
    files: dict[Path, bytes] = field(default_factory=dict)
    added: list[str] = field(default_factory=list)
    told: list[str] = field(default_factory=list)
    _modules: dict[str, str] = field(default_factory=dict)
    """The name in this course of each module that declarations share."""

    def plan(self, names: list[str]) -> None:
        kit, source = Course(BUILT_IN), self.course.nbgrader.source_directory
        if unknown := [name for name in names if name not in kit.lessons]:
            raise KitError(f"The assignment {unknown_name(unknown[0], list(kit.lessons))}")
        needed = {lesson.name for name in names for lesson in kit.prerequisites(name)}
        for name, lesson in kit.lessons.items():
            if name in self.course.lessons and (self.course.solutions / name / "exercises").is_dir():
                if name in names:
                    self.told.append(f"{source}/{name}/ is already here, and stays as it is.")
            elif name in names or name in needed:
                self._copy(lesson)
                self._price(name, kit.settings.of(name).points, is_taught=name in names)
                why = "" if name in names else ", with `drop = true`: it is not taught, but a later one builds on it"
                self.told.append(f"Added {source}/{name}/ and its points in grading.toml{why}.")
        if self.added:
            self.course.shared_texts  # noqa: B018  (says why, if they cannot be read)
            self._copy_shared_words()
            if shared := sorted(path.name for path in self.files if path.parent == self.course.solutions):
                self.told.append(f"Added what their tests share, in {source}/: {', '.join(shared)}.")

    def write(self) -> None:
        settings = {self.course.root / "grading.toml": tomlkit.dumps(self.settings).encode()} if self.added else {}
        for path, content in (self.files | settings).items():
            # A file that only grows keeps its permissions, and a link to it: it may hold a database's password.
            target, mode = path.resolve(), path.stat().st_mode if path.exists() else None
            write_atomically(target, content, mode)

    def _copy(self, lesson: Lesson) -> None:
        folder = self.course.solutions / lesson.name
        for taken in (folder, self.course.released / lesson.name):
            if taken.is_file() or any(taken.glob("*")):
                raise KitError(f"{taken} is the course's own, and nothing is overwritten. Rename it, then add again.")
        for path in (lesson.path, *files_under(lesson.folder)):
            content = self._with_its_modules(path) if path.suffix == ".py" else path.read_bytes()
            self.files[folder / path.relative_to(lesson.folder)] = content
        self.added.append(lesson.name)

    def _with_its_modules(self, path: Path) -> bytes:
        def renamed(match: re.Match[str]) -> str:
            keyword, module = match.groups()
            if not (BUILT_IN / "solutions" / f"{module}.py").is_file() or (name := self._module(module)) == module:
                return match[0]
            return f"from {name}" if keyword == "from" else f"import {name} as {module}"

        return _IMPORT.sub(renamed, read_text(path)).encode()

    def _module(self, module: str) -> str:
        """Where the course has another version, its own declarations keep that, and ours gets a number."""
        if module not in self._modules:
            content = self._with_its_modules(BUILT_IN / "solutions" / f"{module}.py")
            for name in itertools.chain([module], (f"{module}_{number}" for number in itertools.count(2))):
                path = self.course.solutions / f"{name}.py"
                if not path.exists():
                    self.files[path] = content
                if not path.exists() or path.read_bytes() == content:
                    self._modules[module] = name
                    break
        return self._modules[module]

    def _copy_shared_words(self) -> None:
        """A file that is there gains only the entries that it lacks."""
        for original in sorted((BUILT_IN / "solutions").glob("shared.*.toml")):
            path = self.course.solutions / original.name
            ours: Any = tomlkit.parse(read_text(original))
            before = read_text(path) if path.exists() else ""
            theirs: Any = tomlkit.parse(before)
            for key, name in ({"groups": "groups"} | self._modules).items():
                if key in ours and name not in theirs:
                    theirs[name] = ours[key].unwrap()
            theirs["groups"].update(
                {key: title for key, title in ours["groups"].items() if key not in theirs["groups"]}
            )
            if (after := tomlkit.dumps(theirs)) != before:
                self.files[path] = after.encode()

    def _price(self, name: str, points: dict[str, float], is_taught: bool) -> None:
        table = self.settings.setdefault("assignments", tomlkit.table(True)).setdefault(name, tomlkit.table(True))
        if not is_taught:
            table.setdefault("drop", True)
        own = table.setdefault("points", tomlkit.table())
        for exercise, worth in points.items():
            own.setdefault(exercise, int(worth) if float(worth).is_integer() else worth)


def settings_for_a_joined_course(folders: dict[str, str], language: str) -> Any:
    """The kit's own `grading.toml`, without assignments."""
    text = read_text(BUILT_IN / "grading.toml")
    settings: Any = tomlkit.parse(text[: text.index("\n[assignments.")])
    settings["language"] = language
    settings["nbgrader"]["grades_ordinary_assignments"] = True
    return tomlkit.parse(
        re.sub(
            r"(?m)^grades_ordinary_assignments.*\n",
            lambda line: line[0] + tomlkit.dumps(folders),
            tomlkit.dumps(settings),
        )
    )
