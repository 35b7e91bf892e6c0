"""Time the kit against conventional nbgrader and against its first release, in one run on an idle machine.

python benchmarks/speed.py [PART]...
"""

import io
import json
import os
import shutil
import statistics
import subprocess
import sysconfig
import tarfile
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import click
import conventional
from classes import Student, all_distinct, easy, hand_in, struggling
from timing import Timing, timed

from autograder.course.folder import BUILT_IN, Course

FIRST, GPT = "01_self_attention", "08_gpt"
_FIRST_RELEASE = "31b93c3"
_ANSWERS = {name: Course(BUILT_IN).lessons[name].answers for name in (FIRST, GPT)}
_NBGRADER = ("nbgrader autograde", "nbgrader generate_feedback")
_REPEATS = 3


@dataclass
class Grader:
    """A course with nothing handed in, and the way to grade it."""

    blank: Path
    commands: Sequence[str] = ("autograder grade",)
    released: str = "assignments"
    variables: dict[str, str] = field(default_factory=dict)

    @property
    def graded(self) -> Path:
        return self.blank.with_name("graded")

    def run(self, folder: Path, command: str, *, memory: bool = False) -> Timing:
        return timed(folder, "-m", *command.split(), variables=self.variables, memory=memory)

    def grade(self, name: str, students: Sequence[Student], *, memory: bool = False) -> Timing:
        shutil.rmtree(self.graded, ignore_errors=True)
        shutil.copytree(self.blank, self.graded)
        hand_in(self.graded / self.released / name / f"{name}.ipynb", students)
        runs = [self.run(self.graded, f"{command} {name}", memory=memory) for command in self.commands]
        if (reports := len(list(self.graded.glob("feedback/*/*/*.html")))) != len(students):
            raise click.ClickException(f"{self.commands} wrote {reports} reports for {len(students)} submissions")
        return sum(runs[1:], runs[0])

    def init(self) -> Timing:
        """With an empty cache, as on a new machine."""
        shutil.rmtree(self.blank, ignore_errors=True)
        self.variables["XDG_CACHE_HOME"] = tempfile.mkdtemp(dir=self.blank.parent)
        return self.run(self.blank.parent, f"autograder init {self.blank.name}")


@dataclass
class Bench:
    scratch: Path
    largest: int

    @cached_property
    def kit(self) -> Grader:
        grader = Grader(self.scratch / "kit")
        grader.init()
        return grader

    @cached_property
    def first_release(self) -> Grader:
        archive = subprocess.run(["git", "archive", _FIRST_RELEASE], cwd=BUILT_IN, capture_output=True, check=True)
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extractall(self.scratch / "source", filter="data")
        grader = Grader(self.scratch / "first", variables={"PYTHONPATH": str(self.scratch / "source")})
        grader.init()
        return grader

    @cached_property
    def conventional(self) -> Grader:
        grader = Grader(self.scratch / "conventional", _NBGRADER, "release")
        conventional.write_course(grader.blank, FIRST, _ANSWERS[FIRST])
        grader.run(grader.blank, f"nbgrader generate_assignment {FIRST}")
        return grader

    @property
    def through_nbgrader(self) -> Grader:
        return Grader(self.kit.blank, _NBGRADER, variables=self.kit.variables)


def _struggling(name: str, size: int) -> list[Student]:
    return all_distinct(struggling(list(_ANSWERS[name]), size))


def _median(measure: Callable[[], Timing]) -> Timing:
    return sorted((measure() for _ in range(_REPEATS)), key=lambda timing: timing.wall)[_REPEATS // 2]


def _show(title: str, timing: Timing, baseline: Timing | None = None, *, is_speed: bool = False) -> Timing:
    ratio = timing.wall / baseline.wall if baseline else 0
    note = f"{1 / ratio:6.1f} times as fast" if is_speed else f"{ratio:6.2f} times as long" if ratio else ""
    click.echo(f"  {title:46}{timing} {note}")
    return timing


def struggling_class(bench: Bench) -> None:
    """100 notebooks of assignment 1 with one answer in four wrong, whole run"""
    students, repeated = _struggling(FIRST, 100), struggling(list(_ANSWERS[FIRST]), 100)
    baseline = _show("conventional nbgrader", bench.conventional.grade(FIRST, students))
    for title, timing in (
        ("attnkit grade", _median(lambda: bench.kit.grade(FIRST, students))),
        ("attnkit grade, where equal answers stay equal", _median(lambda: bench.kit.grade(FIRST, repeated))),
        ("nbgrader in a kit course", bench.through_nbgrader.grade(FIRST, students)),
        ("attnkit grade, first release", bench.first_release.grade(FIRST, students)),
    ):
        _show(title, timing, baseline, is_speed=True)


def easy_class(bench: Bench) -> None:
    """One answer in twenty wrong, per further submission"""

    def further(grader: Grader, few: int, many: int) -> Timing:
        small, large = (grader.grade(FIRST, all_distinct(easy(list(_ANSWERS[FIRST]), size))) for size in (few, many))
        return large.per_further(small, many - few)

    baseline = _show("conventional nbgrader", further(bench.conventional, 2, 12))
    _show("attnkit grade", further(bench.kit, 10, 300), baseline, is_speed=True)
    _show("nbgrader in a kit course", further(bench.through_nbgrader, 10, 110), baseline, is_speed=True)


def gpt(bench: Bench) -> None:
    """100 notebooks of 08_gpt against 100 of assignment 1, with one answer in four wrong"""
    for version, grader in (("", bench.kit), (", first release", bench.first_release)):
        baseline = _show(FIRST + version, grader.grade(FIRST, _struggling(FIRST, 100)))
        _show(GPT + version, grader.grade(GPT, _struggling(GPT, 100)), baseline)


def start_up(bench: Bench) -> None:
    """Start-up"""
    kit, student = bench.kit, _struggling(FIRST, 100)[:1]
    baseline = _show("import nbgrader.api", _median(lambda: timed(kit.blank, "-c", "import nbgrader.api")))
    _show("attnkit grade, one submission", _median(lambda: kit.grade(FIRST, student)), baseline)
    kit.grade(FIRST, _struggling(FIRST, 100))
    _show("attnkit grade, 100 unchanged", _median(lambda: kit.run(kit.graded, f"autograder grade {FIRST}")), baseline)
    _show("attnkit --help", _median(lambda: kit.run(kit.blank, "autograder --help")))


def init(bench: Bench) -> None:
    """The first attnkit init on a machine"""
    baseline = _show("first release, eight assignments", _median(bench.first_release.init))
    _show(f"{len(Course(BUILT_IN).taught)} assignments", _median(bench.kit.init), baseline)


def check(bench: Bench) -> None:
    """A passing check of assignment 1, on average. Its CPU time includes its share of the kernel's start"""
    root = bench.kit.graded
    shutil.rmtree(root, ignore_errors=True)
    shutil.copytree(bench.kit.blank, root)
    hand_in(root / "assignments" / FIRST / f"{FIRST}.ipynb", [_ANSWERS[FIRST]])
    folder = root / "submitted/s0000" / FIRST
    shutil.copy(root / "assignments" / FIRST / f"checker_{FIRST}.zip", folder)

    def mean(executor: str, pause: str) -> Timing:
        whole = timed(folder, str(Path(__file__).with_name("checks.py")), f"{FIRST}.ipynb", executor, pause)
        seconds = json.loads(whole.output.splitlines()[-1])
        return Timing(statistics.fmean(seconds), whole.cpu / len(seconds))

    for pause, when in (("2", "after a pause"), ("0", "under Run All")):
        baseline = _show(f"{when}, with fork", mean("fork", pause))
        _show(f"{when}, without fork", mean("no-fork", pause), baseline)


def large_class(bench: Bench) -> None:
    """Large classes with one answer in four wrong"""
    kit, size = bench.kit, bench.largest
    baseline = _show(f"{size // 10} submissions", kit.grade(FIRST, _struggling(FIRST, size // 10), memory=True))
    largest = _show(f"{size} submissions", kit.grade(FIRST, _struggling(FIRST, size), memory=True), baseline)
    click.echo(f"  {'their peak memory':46}{largest.megabytes:8.0f} MB")
    _show("their class report", kit.run(kit.graded, f"autograder report {FIRST}"))


_PARTS = {part.__name__: part for part in (struggling_class, easy_class, gpt, start_up, init, check, large_class)}


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(list(_PARTS)))
@click.option("--largest", default=3000, show_default=True, help="The class that is compared with a tenth of it.")
def main(parts: tuple[str, ...], largest: int) -> None:
    os.environ["PATH"] = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    click.echo(f"{os.cpu_count()} cores. Grading includes the students' reports.")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), largest)
        for name in parts or _PARTS:
            click.echo(f"{_PARTS[name].__doc__}:")
            _PARTS[name](bench)


if __name__ == "__main__":
    main()
