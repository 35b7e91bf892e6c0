"""Grade assignment 1 with the kit and with conventional nbgrader, in one run on an idle machine.

python benchmarks/speed.py
"""

import contextlib
import json
import os
import random
import shutil
import sys
import sysconfig
import tempfile
import time
import tomllib
from pathlib import Path

import click
import conventional
import psutil

from autograder.course.folder import BUILT_IN, Course

_ASSIGNMENT = "01_self_attention"
_ANSWERS = Path(__file__).parent / "answers"
_REFERENCE = Course(BUILT_IN).lessons[_ASSIGNMENT].answers


def class_of(size: int) -> list[dict[str, str]]:
    """Three in ten have one wrong answer. Every cell is made distinct, so that no cache can help."""
    files = [
        tomllib.loads(path.read_text(encoding="utf-8"))
        for path in (_ANSWERS / "basic.toml", _ANSWERS / "tuning.toml", _ANSWERS / "fresh.toml")
    ]
    pool = [answer for file in files for answer in file["answer"] if answer["exercise"] in _REFERENCE]
    right = {name: [a["code"] for a in pool if (a["exercise"], a["verdict"]) == (name, "right")] for name in _REFERENCE}
    wrong = [answer for answer in pool if answer["verdict"] == "wrong"]
    chance = random.Random(0)
    students = []
    for number in range(size):
        answers = {name: chance.choice(codes) for name, codes in right.items()}
        if number % 10 in (1, 4, 7):
            answer = chance.choice(wrong)
            answers[answer["exercise"]] = answer["code"]
        students.append({name: f"{code}# student {number}\n" for name, code in answers.items()})
    return students


def hand_in(root: Path, released: str, size: int) -> None:
    notebook = json.loads((root / released / _ASSIGNMENT / f"{_ASSIGNMENT}.ipynb").read_bytes())
    for number, answers in enumerate(class_of(size)):
        for cell in notebook["cells"]:
            cell["source"] = answers.get(cell["metadata"].get("nbgrader", {}).get("grade_id"), cell["source"])
        folder = root / "submitted" / f"s{number:04}" / _ASSIGNMENT
        folder.mkdir(parents=True)
        (folder / f"{_ASSIGNMENT}.ipynb").write_text(json.dumps(notebook, indent=1))


def run(root: Path, command: str, *, measure_memory: bool = False) -> tuple[float, float]:
    """Seconds, and the peak in MB of the resident memory of all its processes added up."""
    started, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile("w+") as log:
        process = psutil.Popen([sys.executable, "-m", *command.split()], cwd=root, stdout=log, stderr=log)
        while measure_memory and process.poll() is None:
            with contextlib.suppress(psutil.Error):
                peak = max(peak, sum(item.memory_info().rss for item in [process, *process.children(recursive=True)]))
            time.sleep(0.25)
        if process.wait():
            log.seek(0)
            raise click.ClickException(f"{command} failed:\n{log.read()[-2000:]}")
    return time.perf_counter() - started, peak / 2**20


def grade(blank: Path, released: str, size: int, commands: list[str]) -> tuple[float, float]:
    root = blank.with_name("graded")
    shutil.rmtree(root, ignore_errors=True)
    shutil.copytree(blank, root)
    hand_in(root, released, size)
    runs = [run(root, f"{command} {_ASSIGNMENT}", measure_memory=len(commands) == 1) for command in commands]
    reports = len(list(root.glob("feedback/*/*/*.html")))
    if reports != size:
        raise click.ClickException(f"{commands} wrote {reports} reports for {size} submissions")
    return sum(seconds for seconds, _ in runs), max(peak for _, peak in runs)


@click.command(help=__doc__)
@click.option(
    "--largest", default=3000, show_default=True, help="The class that is compared with one a tenth its size."
)
def main(largest: int) -> None:
    os.environ["PATH"] = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    plain, own = ["nbgrader autograde", "nbgrader generate_feedback"], ["autograder grade"]
    with tempfile.TemporaryDirectory() as scratch:
        kit, stock = Path(scratch, "kit"), Path(scratch, "stock")
        run(Path(scratch), "autograder init kit")
        conventional.write_course(stock, _ASSIGNMENT, _REFERENCE)
        run(stock, f"nbgrader generate_assignment {_ASSIGNMENT}")
        click.echo(f"{os.cpu_count()} cores. Time per further submission, feedback included:")
        baseline = 0.0
        for title, blank, released, commands, few, many in (
            ("conventional nbgrader", stock, "release", plain, 2, 12),
            ("nbgrader in a kit course", kit, "assignments", plain, 10, 110),
            ("attnkit grade", kit, "assignments", own, 10, largest // 10),
        ):
            (short, _), (long, _) = (grade(blank, released, size, commands) for size in (few, many))
            each = (long - short) / (many - few)
            baseline = baseline or each
            sizes = f"{few} in {short:.1f} s, {many} in {long:.1f} s"
            click.echo(f"  {title:26}{each * 1000:6.0f} ms {baseline / each:6.1f}x  ({sizes})")
        seconds, peak = grade(kit, "assignments", largest, own)
        click.echo(
            f"{largest} submissions: {seconds:.0f} s, {seconds / long:.1f} times as long as {many}; {peak:.0f} MB"
        )
        click.echo(f"Their class report: {run(kit.with_name('graded'), f'autograder report {_ASSIGNMENT}')[0]:.1f} s")
        click.echo(f"attnkit --help: {min(run(kit, 'autograder --help')[0] for _ in range(5)):.2f} s")


if __name__ == "__main__":
    main()
