"""How well the feedback names mistakes, on a file of labelled answers. docs/figures.md states the rules.

python benchmarks/diagnosis.py benchmarks/answers/blind.toml
"""

import ast
import itertools
import json
import math
import statistics
import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
from labelled import Answer, assess_each, read_answers

from autograder.engine.model.result import ExerciseResult, Finding

# A probe proves one kind of fault, so its finding can stand for no fault of another kind, whatever its lines.
_KINDS_PROVED = {
    "slip.one-rank": {"axes"},
    "slip.in-place": {"in-place"},
    "slip.overflow": {"overflow"},
    "slip.underflow": {"overflow"},
    "slip.ignored-argument": {"ignored-argument", "unfinished"},
    "slip.unfinished": {"ignored-argument", "unfinished"},
    "edit.rounding": {"precision"},
    "edit.half-precision": {"precision"},
}
_ONLY_BY_PROBE = {"in-place": "slip.in-place"}
_MEASURES = ("caught", "all named", "some named", "false", "cause or span", "located")


@dataclass
class Judged:
    answer: Answer
    result: ExerciseResult
    seconds: float
    named: set[int]
    """The faults that a finding names, by index."""
    false: set[int]
    """The findings that state something false, by index."""
    is_reviewed: bool

    @property
    def measures(self) -> set[str]:
        if self.answer["verdict"] == "right":
            return {"right"} if self.result.status == "passed" else {"right", "falsely accused"}
        findings = self.result.findings
        holds = {
            "wrong": True,
            "caught": self.result.score < self.result.max_score,
            "all named": len(self.named) == len(faults_of(self.answer)),
            "some named": bool(self.named),
            "false": bool(self.false),
            "cause or span": bool(self.named) or any(labelled_lines(self.answer) & {*item.lines} for item in findings),
            "located": any(labelled_lines(self.answer) & {*item.lines[:1]} for item in findings[:1]),
        }
        return {name for name, value in holds.items() if value}


def faults_of(answer: Answer) -> list[dict[str, Any]]:
    """An older label has one `cause`, with a semicolon between faults, and the lines of them all."""
    if "fault" in answer or answer["verdict"] == "right":
        return list(answer.get("fault", []))
    return [{"cause": cause, "lines": answer["lines"]} for cause in answer.get("cause", "").split("; ")]


def labelled_lines(answer: Answer) -> set[int]:
    return {line for fault in faults_of(answer) for line in fault["lines"]}


def can_name(finding: Finding, fault: dict[str, Any]) -> bool:
    general_id, kind = finding.id.partition(".")[2], fault.get("kind")
    if finding.kind != "cause" or _ONLY_BY_PROBE.get(str(kind), general_id) != general_id:
        return False
    if kind and general_id in _KINDS_PROVED:
        return kind in _KINDS_PROVED[general_id]
    return not set(finding.lines).isdisjoint(fault["lines"])


def by_rule(answer: Answer, findings: Sequence[Finding]) -> tuple[set[int], set[int]]:
    """Each finding names one fault at most. A cause or a span that fits no fault is false."""
    faults = faults_of(answer)
    options = [[None, *(i for i, fault in enumerate(faults) if can_name(finding, fault))] for finding in findings]
    choices = ({index for index in choice if index is not None} for choice in itertools.product(*options))
    false = set()
    for index, finding in enumerate(findings):
        is_a_span = finding.kind != "cause" and finding.lines and ".crash." not in finding.id
        fits = labelled_lines(answer) & {*finding.lines} if is_a_span else len(options[index]) > 1
        if (is_a_span or finding.kind == "cause") and not fits:
            false.add(index)
    return max(choices, key=len), false


def judge_all(answers: Sequence[Answer], reviews: dict[str, Any]) -> list[Judged]:
    """A review counts only for the very findings that it was made on."""
    judged = []
    for answer, result, seconds in assess_each(answers):
        review = reviews.get(answer["id"], {})
        is_reviewed = "named" in review and review["findings"] == _signature(result)
        if is_reviewed:
            named, false = ({number - 1 for number in review[key]} for key in ("named", "false"))
        else:
            named, false = by_rule(answer, result.findings)
        judged.append(Judged(answer, result, seconds, named, false, is_reviewed))
    return judged


def _signature(result: ExerciseResult) -> list[str]:
    return [" ".join([finding.id, *map(str, finding.lines)]) for finding in result.findings]


def chance_of_locating(answer: Answer) -> float:
    """Of marking a labelled line, for someone who picks a statement inside a function at random."""
    try:
        functions = [node for node in ast.walk(ast.parse(answer["code"])) if isinstance(node, ast.FunctionDef)]
    except SyntaxError:
        return len(labelled_lines(answer)) / len(answer["code"].strip().split("\n"))
    statements = [node for function in functions for node in ast.walk(function) if isinstance(node, ast.stmt)]
    lines = {node.lineno for node in statements if not isinstance(node, ast.FunctionDef) and not _is_docstring(node)}
    return len(lines & labelled_lines(answer)) / max(len(lines), 1)


def _is_docstring(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _with_suggestion(code: str, finding: Finding) -> str | None:
    """The answer with the line that `reveal = "fix"` prints in place of its own."""
    fixes = [part["facts"]["fixed"] for part in finding.wording if part["id"] == "detail.fixed-line"]
    if not fixes or not finding.line:
        return None
    around = [node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.stmt)]
    statement = [node for node in around if node.lineno <= finding.line <= (node.end_lineno or 0)][-1]
    lines, first = code.split("\n"), statement.lineno - 1
    last = statement.lineno if hasattr(statement, "body") else statement.end_lineno or 0
    after = "" if hasattr(statement, "body") else lines[last - 1][statement.end_col_offset :]
    lines[first:last] = [lines[first][: statement.col_offset] + fixes[0] + after, *[""] * (last - first - 1)]
    return "\n".join(lines)


def _with_mend(code: str, fault: dict[str, Any]) -> str | None:
    for old, new in fault.get("mend", []):
        if old not in code:
            return None
        code = code.replace(old, new, 1)
    return code if "mend" in fault else None


def follow_the_advice(judged: Sequence[Judged]) -> Iterator[tuple[str, str, str]]:
    """Apply each suggested line, and each named fault's own mend. Yields what was applied, to which, and any harm."""
    trials = []
    for item in judged:
        code, findings = item.answer["code"], item.result.findings
        changed = [("suggested line", finding, _with_suggestion(code, finding)) for finding in findings]
        for fault in faults_of(item.answer):
            own = [finding for finding in findings if can_name(finding, fault)]
            is_clear = len(own) == 1 and sum(can_name(own[0], other) for other in faults_of(item.answer)) == 1
            changed += [("labelled mend", own[0], _with_mend(code, fault))] if is_clear else []
        trials += [item.answer | {"code": new, "trial": (what, finding, item)} for what, finding, new in changed if new]
    for answer, result, _ in assess_each(trials):
        what, finding, item = answer["trial"]
        harm = ""
        if what == "suggested line" and result.score < item.result.score:
            harm = "the score falls"
        if any((new.title, new.line) == (finding.title, finding.line) for new in result.findings):
            harm = "the message returns"
        yield what, f"{answer['id']} ({finding.id})", harm


def _describe(item: Judged) -> str:
    lines = [f"--- {item.answer['id']} [{', '.join(sorted(item.measures))}] {item.seconds:.2f} s"]
    lines += [f"{number:3} {line}" for number, line in enumerate(item.answer["code"].rstrip().split("\n"), 1)]
    for number, fault in enumerate(faults_of(item.answer), 1):
        lines.append(f"  fault {number}, lines {fault['lines']}: {fault['cause']}")
    for number, finding in enumerate(item.result.findings, 1):
        lines.append(f"  finding {number}, {finding.kind} {finding.id}: {finding.message}")
    return "\n".join(lines)


def _review_form(judged: Sequence[Judged]) -> str:
    """Without the rule's own verdicts, which would steer the reviewer."""
    head = (
        "# For each answer add `named = [...]`, the numbers of the faults that some finding truly names,\n"
        "# and `false = [...]`, the numbers of the findings that state something false about the code.\n"
    )
    forms = []
    for item in (item for item in judged if item.answer["verdict"] == "wrong"):
        comments = [f"# {line}" for line in _describe(item).split("\n")[1:]]
        forms.append(
            "\n".join(
                [f"[{json.dumps(item.answer['id'])}]", *comments, f"findings = {json.dumps(_signature(item.result))}"]
            )
        )
    return head + "\n" + "\n\n".join(forms) + "\n"


def _table(judged: Sequence[Judged]) -> Iterator[str]:
    rows = defaultdict(list)
    for item in sorted(judged, key=lambda item: len(faults_of(item.answer))):
        if count := len(faults_of(item.answer)):
            rows[f"{count} fault" + "s" * (count > 1) if count < 3 else "3 or more"].append(item)
    rows["all"] = [item for items in rows.values() for item in items]
    yield f"{'':10}{'wrong':>6}" + "".join(f"{title:>15}" for title in _MEASURES) + "  by chance"
    for name, items in rows.items():
        counts = Counter(measure for item in items for measure in item.measures)
        cells = "".join(f"{counts[title]} ({counts[title] / (len(items) or 1):.1%})".rjust(15) for title in _MEASURES)
        chance = sum(chance_of_locating(item.answer) for item in items) / (len(items) or 1)
        yield f"{name:10}{len(items):>6}{cells}{chance:>11.1%}"
    counts = Counter(measure for item in judged for measure in item.measures)
    yield f"Right answers: {counts['right']}, falsely accused: {counts['falsely accused']}"
    yield f"Judged by a review: {sum(item.is_reviewed for item in judged)} of {counts['wrong']}; the others by the rule"
    seconds = sorted(item.seconds for item in judged)
    high = seconds[math.ceil(0.95 * len(seconds)) - 1]
    yield f"Seconds a check: median {statistics.median(seconds):.2f}, 95% within {high:.2f}, slowest {seconds[-1]:.2f}"


@click.command(help=__doc__)
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--only", default="", metavar="TEXT,...", help="Only answers whose id or exercise starts with one of these."
)
@click.option("--show", type=click.Choice(["misses", "all"]), help="Also print answers with their findings.")
@click.option("--advice", is_flag=True, help="Also follow the advice, and check each answer again.")
@click.option("--no-review", is_flag=True, help="Judge by the rule alone, although there is a FILE.review.toml.")
@click.option("--dump", type=click.Path(dir_okay=False, path_type=Path), help="Write a form for a reviewer here.")
def main(file: Path, only: str, show: str | None, advice: bool, no_review: bool, dump: Path | None) -> None:
    starts = tuple(only.split(","))
    answers = [
        item for item in read_answers(file) if item["id"].startswith(starts) or item["exercise"].startswith(starts)
    ]
    review_file = file.with_suffix(".review.toml")
    reviews = tomllib.loads(review_file.read_text(encoding="utf-8")) if review_file.exists() and not no_review else {}
    judged = judge_all(answers, reviews)
    if not judged:
        raise click.ClickException("No answer is for an exercise of the course. Check the file and --only.")
    for item in judged:
        is_a_miss = item.measures != {"right"} and ("all named" not in item.measures or bool(item.false))
        if show == "all" or (show and is_a_miss):
            click.echo(_describe(item))
    if dump:
        dump.write_text(_review_form(judged), encoding="utf-8")
    click.echo("\n".join(_table(judged)))
    followed = list(follow_the_advice(judged)) if advice else []
    for what in sorted({what for what, _, _ in followed}):
        harms = [f"  {which}: {harm}" for kind, which, harm in followed if kind == what and harm]
        count = sum(kind == what for kind, _, _ in followed)
        click.echo("\n".join([f"Following a {what}: {len(harms)} of {count} do harm", *harms]))


if __name__ == "__main__":
    main()
