"""A course folder, and where things are in it."""

from functools import cached_property
from pathlib import Path

from autograder.course.lesson import Lesson, code_under, files_under
from autograder.course.pictures import MEDIA_TYPES, is_only_a_picture
from autograder.course.seed import read_seed
from autograder.course.settings import NbgraderTable, Settings, load_settings, named_assignments, unknown_name
from autograder.course.texts import language_files, read_texts
from autograder.engine.model.rules import Limits, Rules, Tolerance
from autograder.engine.words import Words, kit_languages
from autograder.errors import KitError
from autograder.files import digest_of_files

PACKAGE = Path(__file__).resolve().parents[1]
BUILT_IN = PACKAGE / "_course" if (PACKAGE / "_course").is_dir() else PACKAGE.parent
"""The course that comes with the kit: inside the package when installed, the repository itself when not."""


class Course:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.reports = self.root / "reports"
        self.seed_path = self.root / ".attnkit" / "seed"

    @cached_property
    def nbgrader(self) -> NbgraderTable:
        path = self.root / "grading.toml"
        return (
            load_settings(path, BUILT_IN / path.name, only=["nbgrader"]).nbgrader if path.exists() else NbgraderTable()
        )

    @property
    def solutions(self) -> Path:
        return self.root / self.nbgrader.source_directory

    @property
    def released(self) -> Path:
        return self.root / self.nbgrader.release_directory

    @property
    def submitted(self) -> Path:
        return self.root / self.nbgrader.submitted_directory

    @property
    def autograded(self) -> Path:
        return self.root / self.nbgrader.autograded_directory

    @property
    def feedback(self) -> Path:
        return self.root / self.nbgrader.feedback_directory

    @classmethod
    def around(cls, folder: Path) -> "Course | None":
        roots = [root for root in (folder.resolve(), *folder.resolve().parents) if (root / "grading.toml").is_file()]
        signs = ("solutions", "nbgrader_config.py")
        return next((cls(root) for root in roots if any((root / sign).exists() for sign in signs)), None)

    @classmethod
    def here(cls) -> "Course":
        if course := cls.around(Path.cwd()):
            return course
        raise KitError(
            "This is not a course folder: it has no grading.toml and solutions/. "
            "Change into one, make one with `attnkit init DIR`, or join an nbgrader course with `attnkit add`."
        )

    @property
    def is_repository(self) -> bool:
        """The kit's own checkout releases every language, and no copy of the checker."""
        return (self.root / "autograder" / "exercise.py").is_file()

    @cached_property
    def lessons(self) -> dict[str, Lesson]:
        """The assignments that the kit grades. The others are left to nbgrader."""
        lessons = [Lesson(folder) for folder in sorted(self.solutions.glob("*/"))]
        if self.nbgrader.grades_ordinary_assignments:
            named = named_assignments(self.root / "grading.toml")
            lessons = [lesson for lesson in lessons if lesson.name in named or _declares_exercises(lesson)]
        return {lesson.name: lesson for lesson in lessons if _has_the_kits_layout(lesson)}

    @cached_property
    def settings(self) -> Settings:
        settings = load_settings(self.root / "grading.toml", BUILT_IN / "grading.toml")
        if settings.language not in self.languages:
            raise KitError(
                f"grading.toml: `language` is {settings.language!r}, but should be "
                f"{' or '.join(map(repr, self.languages))}. To add a language, see docs/languages.md."
            )
        for name, assignment in settings.assignments.items():
            if name not in self.lessons and assignment.drop is not True:
                raise KitError(
                    f"grading.toml: {unknown_name(f'assignments.{name}', list(self.lessons))} "
                    f"To leave an assignment out, keep it in {self.solutions.name}/ and set `drop = true` for it."
                )
        return settings

    @cached_property
    def _shared_text_files(self) -> dict[str, list[Path]]:
        return language_files(self.solutions, "shared.LANGUAGE.toml")

    @cached_property
    def shared_texts(self) -> dict[str, dict[str, str]]:
        return read_texts(self._shared_text_files)

    @cached_property
    def locales(self) -> dict[str, dict[str, str]]:
        """The course's own versions of the engine's messages."""
        return read_texts(language_files(self.root, "locales/LANGUAGE/*.toml"))

    @cached_property
    def languages(self) -> list[str]:
        own = [language for lesson in self.lessons.values() for language in lesson.text_files]
        return sorted({*kit_languages(), *self.locales, *self._shared_text_files, *own})

    def words(self, language: str | None = None) -> Words:
        """The engine's messages, in the course's language unless another is given."""
        return Words(language or self.settings.language, self.locales)

    def shared_files(self) -> list[Path]:
        """What any declaration may use: all in `solutions/` that belongs to no assignment, but words and pictures."""
        words = [path for paths in self._shared_text_files.values() for path in paths]
        entries = [entry for entry in sorted(self.solutions.glob("[!.]*")) if entry.name != "__pycache__"]
        folders = [entry for entry in entries if entry.is_dir() and not any(entry.glob("*.ipynb"))]
        files = [entry for entry in entries if entry.is_file() and entry.suffix != ".ipynb" and entry not in words]
        files += [path for folder in folders for path in files_under(folder)]
        code = code_under(self.solutions) if any(path.suffix.lower() in MEDIA_TYPES for path in files) else ""
        return [path for path in files if not is_only_a_picture(path, self.solutions, code)]

    @cached_property
    def shared_digest(self) -> str:
        return digest_of_files(self.solutions, self.shared_files())

    @property
    def taught(self) -> list[str]:
        return [name for name in self.lessons if self.settings.of(name).drop is not True]

    def assignment(self, name: str) -> str:
        """Check a name from the command line. A completed path such as `solutions/NAME/` will do."""
        name = Path(name).name
        if name in self.taught:
            return name
        if name in self.lessons:
            raise KitError(f"{name} is dropped in grading.toml. Remove its `drop = true` to use it.")
        if name in [folder.name for folder in self.solutions.glob("*/")]:
            why = f"it has no {name}.ipynb as its only notebook"
            if self.nbgrader.grades_ordinary_assignments:
                why = "grading.toml leaves ordinary assignments to nbgrader"
            raise KitError(f"{name} is not the kit's: {why}. Use nbgrader for it.")
        raise KitError(f"The assignment {unknown_name(name, self.taught)}")

    def prerequisites(self, name: str) -> list[Lesson]:
        """Every assignment that `name` builds on, each after those that it needs itself."""
        found: dict[str, Lesson] = {}

        def visit(current: str, trail: list[str]) -> None:
            for needed in self.lessons[current].needs:
                if needed not in self.lessons or needed in trail:
                    raise KitError(
                        f"{current} needs {needed}, which is not an earlier assignment in {self.solutions.name}/. "
                        "To leave an assignment out, keep its folder and set `drop = true` for it in grading.toml."
                    )
                visit(needed, [*trail, needed])
                found.setdefault(needed, self.lessons[needed])

        visit(name, [name])
        return list(found.values())

    def graded_exercises(self, name: str) -> list[str]:
        lesson, settings = self.lessons[name], self.settings.of(name)
        labels = [cell.grade_id for cell in lesson.cells if cell.grade_id]
        for key, names, allowed in (
            ("drop", settings.dropped_exercises, list(lesson.answers)),
            (
                "points",
                settings.points,
                [label for label in labels if label != "setup" and label.removeprefix("test_") not in lesson.answers]
                + list(lesson.answers),
            ),
        ):
            if unknown := [item for item in names if item not in allowed]:
                raise KitError(f"grading.toml: {unknown_name(f'assignments.{name}.{key}.{unknown[0]}', allowed)}")
        graded = [exercise for exercise in lesson.answers if exercise not in settings.dropped_exercises]
        if unpriced := [exercise for exercise in graded if exercise not in settings.points]:
            raise KitError(f"grading.toml: add a line such as `{unpriced[0]} = 3` under [assignments.{name}.points].")
        return graded

    def _shares(self, name: str) -> dict[str, float]:
        """Those that can apply to this assignment, so that no other is graded again for them."""
        if not self.settings.shares:
            return {}
        everything = [exercise for lesson in self.lessons.values() for exercise in lesson.answers]
        for id in self.settings.shares:
            if id.partition(".")[0] not in everything:
                raise KitError(f"grading.toml: {unknown_name('shares.' + id.partition('.')[0], everything)}")
        own = {exercise for lesson in [*self.prerequisites(name), self.lessons[name]] for exercise in lesson.answers}
        return {id: share for id, share in self.settings.shares.items() if id.partition(".")[0] in own}

    @property
    def limits(self) -> Limits:
        return Limits(**self.settings.limits.model_dump(exclude={"require_confinement"}))

    def rules(self, name: str) -> Rules:
        settings = self.settings
        return Rules(
            settings.language,
            settings.feedback.reveal,
            Tolerance(**settings.tolerance.model_dump()),
            self.limits,
            {exercise: settings.of(name).points[exercise] for exercise in self.graded_exercises(name)},
            self._shares(name),
        )

    @cached_property
    def private(self) -> Path:
        """Holds the seed and what is made from it. It ignores itself in git."""
        folder = self.seed_path.parent
        if not (folder / ".gitignore").exists():
            folder.mkdir(mode=0o700, exist_ok=True)
            (folder / ".gitignore").write_text("*\n")
        return folder

    @cached_property
    def seed(self) -> str:
        return read_seed(self.private / self.seed_path.name, self.has_results())

    def has_results(self, assignment: str | None = None) -> bool:
        names = [assignment] if assignment else self.lessons
        return any((folder / name / "result.json").exists() for folder in self.autograded.glob("*") for name in names)


def _declares_exercises(lesson: Lesson) -> bool:
    return any(b"autograder.exercise" in path.read_bytes() for path in lesson.folder.glob("exercises/*.py"))


def _has_the_kits_layout(lesson: Lesson) -> bool:
    notebooks = list(lesson.folder.glob("*.ipynb"))
    return lesson.path in notebooks and (len(notebooks) == 1 or (lesson.folder / "exercises").is_dir())
