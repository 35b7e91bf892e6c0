"""How well the feedback names mistakes, on a file of labelled answers.

python benchmarks/diagnosis.py benchmarks/answers/fresh.toml
"""

import statistics
import time
import tomllib
from collections import Counter
from pathlib import Path
from typing import Any

import click

from autograder.build.bundles import load_bundle
from autograder.course.folder import BUILT_IN, Course
from autograder.engine.assess import Assessment
from autograder.engine.execute.executors import new_executor
from autograder.engine.model.result import ExerciseResult
from autograder.engine.notebook.program import Program


def outcome_of(answer: dict[str, Any], result: ExerciseResult, review: dict[str, Any] | None) -> set[str]:
    """Without a review of these very findings, a cause counts as misnamed when all its lines miss the labelled ones."""
    if answer["verdict"] == "right":
        return {"right"} | ({"falsely accused"} if result.status != "passed" else set())
    outcome = {"wrong"} | ({"caught"} if result.score < result.max_score else set())
    causes = [finding for finding in result.findings if finding.kind == "cause"]
    lines = {finding.line for finding in causes} - {None}
    is_located = not lines.isdisjoint(answer["lines"])
    if review and review["findings"] == [finding.id for finding in causes]:
        is_misnamed = not review["true"]
    else:
        is_misnamed = bool(lines) and not is_located
    if causes:
        outcome |= {"misnamed"} if is_misnamed else {"named", "located"} if is_located else {"named"}
    return outcome


@click.command(help=__doc__)
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--only", default="", metavar="TEXT", help="Only assignments, or answers' ids, that start with this.")
@click.option("--show", type=click.Choice(["misses", "all"]), help="Also print answers with their findings.")
def main(file: Path, only: str, show: str | None) -> None:
    answers = tomllib.loads(file.read_text(encoding="utf-8"))["answer"]
    review_file = file.with_suffix(".review.toml")
    reviews = tomllib.loads(review_file.read_text(encoding="utf-8")) if review_file.exists() else {}
    course = Course(BUILT_IN)
    totals: dict[str, Counter[str]] = {}
    seconds: list[float] = []
    for name, lesson in course.lessons.items():
        own = [
            a
            for a in answers
            if a["exercise"] in lesson.answers and (name.startswith(only) or a["id"].startswith(only))
        ]
        if not own:
            continue
        bundle = load_bundle(course, name, hidden=True)
        with new_executor(bundle.rules.limits) as executor:
            for answer in own:
                started = time.perf_counter()
                result = Assessment(bundle, Program([answer["code"]]), executor).one(answer["exercise"])
                seconds.append(time.perf_counter() - started)
                outcome = outcome_of(answer, result, reviews.get(answer["id"]))
                totals.setdefault(name, Counter()).update(outcome)
                if show == "all" or (show and outcome != {"right"} and "located" not in outcome):
                    _print_answer(answer, result, outcome)
    if not seconds:
        raise click.ClickException("No answer is for an exercise of the course. Check the file and --only.")
    click.echo(f"Seconds per answer: median {statistics.median(seconds):.2f}, slowest {max(seconds):.2f}")
    _print_table(totals | {"all": sum(totals.values(), Counter())})


def _print_answer(answer: dict[str, Any], result: ExerciseResult, outcome: set[str]) -> None:
    click.echo(f"--- {answer['id']} [{', '.join(sorted(outcome))}] {answer.get('cause', '')} {answer.get('lines', '')}")
    for number, line in enumerate(answer["code"].rstrip().split("\n"), 1):
        click.echo(f"{number:3} {line}")
    for finding in result.findings:
        click.echo(f"  > {finding.kind} {finding.id}: {finding.message}")


def _print_table(totals: dict[str, Counter[str]]) -> None:
    shares = ("caught", "named", "located", "misnamed")
    click.echo(f"{'':20}{'wrong':>6}" + "".join(f"{title:>13}" for title in shares) + f"{'right':>7}  falsely accused")
    for name, counts in totals.items():
        cells = "".join(
            f"{counts[title]:>5} ({counts[title] / (counts['wrong'] or 1):5.1%})".rjust(13) for title in shares
        )
        click.echo(f"{name:20}{counts['wrong']:>6}{cells}{counts['right']:>7}  {counts['falsely accused']}")


if __name__ == "__main__":
    main()
