"""A result as Gradescope's `results.json`.

Gradescope sanitises the HTML. So it has no attribute and only the plainest tags, and every mark is a character.
"""

from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

from autograder.engine.html import STATUS_MARKS, pointers, prose
from autograder.engine.model.enums import Status
from autograder.engine.model.released import Item, ReleasedNotebook
from autograder.engine.model.result import ExerciseResult, Finding, Picture, Result
from autograder.engine.words import Words

_MAX_TEXT = 20_000


def results(result: Result, released: ReleasedNotebook, words: Words, visibility: str) -> dict[str, Any]:
    formats = {"output_format": "html", "stdout_visibility": "hidden"}
    if result.status == "unreadable":  # shown at once whatever the setting, while there is time to hand in again
        output = _heading(words.say("report.unreadable")) + _paragraphs(result.notes)
        return {"score": 0, "output": output, "visibility": "visible", "tests": [], **formats}
    scored = {item.name: result.scored[item.name] for item in released.items if item.name in result.scored}
    tests = [
        {
            "name": name,
            "score": outcome.score,
            "max_score": outcome.max_score,
            "status": "passed" if outcome.status == Status.PASSED else "failed",
            "output": _feedback(outcome, words),
            "output_format": "html",
            "visibility": visibility,
        }
        for name, outcome in scored.items()
    ]
    output = _summary(scored, words)
    output += "".join(_for_a_person(item, result, words) for item in released.items if item.name not in scored)
    if result.notes:
        output += _heading(words.say("report.notes")) + _list(result.notes)
    score = round(sum(outcome.score for outcome in scored.values()), 6)
    return {"score": score, "output": output, "visibility": visibility, "tests": tests, **formats}


def _summary(scored: dict[str, ExerciseResult], words: Words) -> str:
    unsolved = [
        name for status in (Status.FAILED, Status.NOT_ATTEMPTED) for name in scored if scored[name].status == status
    ]
    if unsolved:
        return _heading(f"{words.say('report.first')}: `{unsolved[0]}`")
    return _heading(words.say("report.all-passed")) if scored else ""


def _for_a_person(item: Item, result: Result, words: Words) -> str:
    """It is no test, since a score of 0 would be a mark that nobody gave."""
    key = "gradescope.by-hand" if item.points else "gradescope.no-points"
    html = _paragraphs([words.say(key, name=item.name, points=item.points)])
    if item.name not in result.written:
        return html
    if answer := result.written[item.name]:
        return html + f"<blockquote>{'<br>'.join(escape(_cut(answer)).splitlines())}</blockquote>"
    return html + f"<blockquote>{prose(words.say('report.no-answer'))}</blockquote>"


def _feedback(outcome: ExerciseResult, words: Words) -> str:
    if outcome.status == Status.NOT_ATTEMPTED:
        return _paragraphs([words.say("report.not-attempted")])
    html, findings = "", outcome.findings
    for number, finding in enumerate(findings, 1):
        html += _heading(f"[{number}] " * (len(findings) > 1) + finding.headline) + _paragraphs([finding.explanation])
    html += _paragraphs(pointers(findings))
    if outcome.status == Status.FAILED:
        html += _code(outcome.code, findings) if outcome.code else ""
        html += _picture(outcome.picture, words) if outcome.picture else ""
        if outcome.groups:
            html += _heading(words.say("report.checks")) + _list(
                f"{STATUS_MARKS['passed' if group.passed == group.total else 'failed']} {group.title} "
                f"({group.passed}/{group.total})"
                for group in outcome.groups
            )
    if outcome.stand_ins:
        html += _paragraphs([words.say("label.stand-ins", names=outcome.stand_ins)])
    return html


def _code(code: str, findings: Sequence[Finding]) -> str:
    shapes = {line: text for finding in findings for line, text in finding.shapes}
    lines = []
    for line, text in enumerate(_cut(code).rstrip().split("\n"), 1):
        numbers = [f"[{number}]" for number, finding in enumerate(findings, 1) if line in finding.lines]
        aside = " ".join([*(numbers if len(findings) > 1 else ()), shapes.get(line, "")]).strip()
        shown = escape(f"{'>' if numbers else ' '}{line:3}  {text}" + (f"   ← {aside}" if aside else ""))
        lines.append(f"<strong>{shown}</strong>" if numbers else shown)
    return _preformatted(lines)


def _picture(picture: Picture, words: Words) -> str:
    html = _paragraphs([words.say("label.picture", part=picture.part, call=picture.call)])
    html += "".join(_table(table, words.say(f"label.{table['title']}"), words) for table in picture.tables)
    if picture.inputs:
        html += _paragraphs([words.say("gradescope.inputs")])
    return html + "".join(_table(table, table["title"], words) for table in picture.inputs)


def _table(table: dict[str, Any], title: str, words: Words) -> str:
    """As aligned text: a sanitiser that dropped the tags of a real table would run its numbers together."""
    width = max((len(text) for row in table["rows"] for text, _, _ in row), default=0)
    rows = [
        "  ".join(f"{text:>{width}}{'✗' if is_wrong else ' '}" for text, _, is_wrong in row) for row in table["rows"]
    ]
    for index, total in enumerate(table.get("sums", [])):
        rows[index] += f" | {words.say('label.row-sum')} {total}"
    caption = f"<strong>{escape(title)}</strong> " + escape(f"{table['shape']} {table['index']}")
    return _preformatted([caption, *map(escape, rows)])


def _cut(text: str) -> str:
    return text if len(text) <= _MAX_TEXT else text[:_MAX_TEXT] + "…"


def _preformatted(escaped_lines: Iterable[str]) -> str:
    return "<pre>" + "\n".join(line.rstrip() for line in escaped_lines) + "</pre>"


def _heading(text: str) -> str:
    return f"<p><strong>{prose(text)}</strong></p>"


def _paragraphs(texts: Iterable[str]) -> str:
    return "".join(f"<p>{prose(text)}</p>" for text in texts if text)


def _list(texts: Iterable[str]) -> str:
    return "<ul>" + "".join(f"<li>{prose(text)}</li>" for text in texts) + "</ul>"
