"""An exercise's result as the student sees it while working: rich in a notebook, plain in a terminal."""

import re
from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

from autograder.engine import html
from autograder.engine.messages import say
from autograder.engine.model.result import ExerciseResult

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def box(content: str, status: str = "") -> str:
    return (
        f'<style>{html.STYLE}</style><div class="ak ak-box ak-{status} tex2jax_ignore mathjax_ignore">{content}</div>'
    )


def _headline(name: str, status: str, language: str) -> str:
    return f"{html.STATUS_MARKS[status]} {name}: {say(f'label.{status}', language)}"


def _advice(result: ExerciseResult, language: str) -> str:
    return {"passed": say("check.passed", language), "not_attempted": say("check.not-attempted", language)}.get(
        result.status, ""
    )


def result_html(name: str, result: ExerciseResult, hints: Sequence[str], language: str) -> str:
    headline, advice = escape(_headline(name, result.status, language)), html.prose(_advice(result, language))
    content = f"<p><strong>{headline}</strong>&ensp;{advice}</p>"
    content += "".join(map(html.finding_html, result.findings))
    if marked := {finding.line for finding in result.findings} - {None}:
        content += html.code_html([escape(line) for line in result.code.rstrip().split("\n")], marked)
    if result.picture:
        content += html.picture_html(result.picture, language)
    if result.status != "passed":  # each hint unfolds inside the one before
        for number, hint in enumerate(hints, 1):
            title = say("label.hint", language, number=number, count=len(hints))
            content += f"<details><summary>{title}</summary><p>{html.prose(hint)}</p>"
        content += "</details>" * len(hints)
    return box(content, result.status)


def result_text(name: str, result: ExerciseResult, language: str) -> str:
    lines = [_headline(name, result.status, language)]
    code = result.code.split("\n")
    for finding in result.findings:
        lines.append(f"  {finding.message}")
        if finding.line:
            lines.append(f"    {finding.line} | {code[finding.line - 1].strip()}")
    if picture := result.picture:
        lines.append(f"  {say('label.picture', language, part=picture.part, call=picture.call)}")
        lines += [f"    {line}" for table in picture.tables[:2] for line in _table_text(table, language)]
    return harmless("\n".join(lines))


def harmless(text: str) -> str:
    """Without the characters that would steer a terminal."""
    return _CONTROL.sub("?", text)


def _table_text(table: dict[str, Any], language: str) -> list[str]:
    rows = ["".join(f"{'✗' * is_wrong + text:>10}" for text, _, is_wrong in row) for row in table["rows"]]
    for index, total in enumerate(table.get("sums", [])):
        rows[index] += f"   {say('label.row-sum', language)} {total}"
    return [f"{say('label.' + table['title'], language)} {table['shape']} {table['index']}".rstrip(), *rows]


def progress_sentence(statuses: Mapping[str, str], language: str) -> str:
    open_ones = [name for name, status in statuses.items() if status != "passed"]
    counts = say("check.progress", language, passed=len(statuses) - len(open_ones), count=len(statuses))
    return f"{counts} {say('check.next', language, name=open_ones[0]) if open_ones else say('check.done', language)}"


def progress(statuses: Mapping[str, str], language: str) -> tuple[str, str]:
    """As HTML and as text."""
    lines = [_headline(name, status, language) for name, status in statuses.items()]
    sentence = progress_sentence(statuses, language)
    passed = sum(status == "passed" for status in statuses.values())
    content = (
        f'<progress value="{passed}" max="{len(statuses)}"></progress><p><strong>{html.prose(sentence)}</strong></p>'
    )
    content += f"<p>{'<br>'.join(map(escape, lines))}</p>"
    return box(content, "passed" if passed == len(statuses) else ""), "\n".join([*lines, sentence])
