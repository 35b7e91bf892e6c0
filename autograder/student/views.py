"""An exercise's result as the student sees it while working: rich in a notebook, plain in a terminal."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

from autograder.engine import html
from autograder.engine.model.result import ExerciseResult
from autograder.engine.terminal import printable
from autograder.engine.words import Message, Words
from autograder.student.practice import Check, Progress

_EXPLAINED_IN_TEXT = 3


def box(content: str, status: str = "") -> str:
    return (
        f'<style>{html.STYLE}</style><div class="ak ak-box ak-{status} tex2jax_ignore mathjax_ignore">{content}</div>'
    )


def _headline(name: str, status: str, words: Words) -> str:
    return f"{html.STATUS_MARKS[status]} {name}: {words.say(f'label.{status}')}"


def _advice(result: ExerciseResult, words: Words) -> str:
    return {"passed": words.say("check.passed"), "not_attempted": words.say("check.not-attempted")}.get(
        result.status, ""
    )


def result_html(name: str, result: ExerciseResult, hints: Sequence[str], words: Words) -> str:
    headline, advice = escape(_headline(name, result.status, words)), html.prose(_advice(result, words))
    content = f"<p><strong>{headline}</strong>&ensp;{advice}</p>"
    content += html.findings_html(result.findings)
    if any(finding.lines or finding.shapes for finding in result.findings):
        content += html.code_html([escape(line) for line in result.code.rstrip().split("\n")], result.findings)
    if result.picture:
        content += html.picture_html(result.picture, words)
    if result.status != "passed":  # each hint unfolds inside the one before
        for number, hint in enumerate(hints, 1):
            title = words.say("label.hint", number=number, count=len(hints))
            content += f"<details><summary>{title}</summary><p>{html.prose(hint)}</p>"
        content += "</details>" * len(hints)
    return box(content, result.status)


def result_text(name: str, result: ExerciseResult, words: Words) -> str:
    lines = [_headline(name, result.status, words)]
    code = result.code.split("\n")
    for number, finding in enumerate(result.findings, 1):
        prefix = f"{number}. " if len(result.findings) > 1 else ""
        lines.append(f"  {prefix}{finding.message if number <= _EXPLAINED_IN_TEXT else finding.headline}")
        shapes = {line: f"    # {text}" for line, text in finding.shapes}
        for line in sorted({*finding.lines, *shapes}):
            mark = "▶" if shapes and line in finding.lines else " "
            lines.append(f"   {mark}{line} | {code[line - 1].strip()}{shapes.get(line, '')}")
    lines += [f"  {pointer}" for pointer in html.pointers(result.findings)]
    if picture := result.picture:
        lines.append(f"  {words.say('label.picture', part=picture.part, call=picture.call)}")
        lines += [f"    {line}" for table in picture.tables[:2] for line in _table_text(table, words)]
    return _as_text(lines)


def _as_text(lines: Sequence[str]) -> str:
    return "\n".join(printable(part.expandtabs(4)) for line in lines for part in line.split("\n"))


def _table_text(table: dict[str, Any], words: Words) -> list[str]:
    rows = ["".join(f"{'✗' + text if is_wrong else text:>10}" for text, _, is_wrong in row) for row in table["rows"]]
    for index, total in enumerate(table.get("sums", [])):
        rows[index] += f"   {words.say('label.row-sum')} {total}"
    return [f"{words.say('label.' + table['title'])} {table['shape']} {table['index']}".rstrip(), *rows]


def note(message: Message, words: Words) -> tuple[str, str]:
    """As HTML and as text, like the views below."""
    return box(f"<p>{html.prose(message.text(words))}</p>"), _as_text([message.text(words)])


def check(name: str, outcome: Check, words: Words) -> tuple[str, str]:
    if outcome.is_not_run:
        return note(Message("check.not-run", {"name": name}), words)
    result, hints = outcome.result, words.numbered(f"hints.{name}")
    parts = [note(message, words) for message in outcome.advice]
    parts.insert(
        0,
        (result_html(name, result, hints if outcome.is_its_own_fault else [], words), result_text(name, result, words)),
    )
    return "".join(rich for rich, _ in parts), "\n".join(text for _, text in parts)


def progress_sentence(statuses: Mapping[str, str], words: Words, last_step: str = "check.done") -> str:
    open_ones = [name for name, status in statuses.items() if status != "passed"]
    counts = words.say("check.progress", passed=len(statuses) - len(open_ones), count=len(statuses))
    return f"{counts} {words.say('check.next', name=open_ones[0]) if open_ones else words.say(last_step)}"


def progress(state: Progress, words: Words) -> tuple[str, str]:
    statuses = state.statuses
    lines = [
        words.say("saved.kernel-only", name=name) if name in state.lost else _headline(name, status, words)
        for name, status in statuses.items()
    ]
    sentence = progress_sentence(statuses, words, "check.done" if state.is_ready else "check.not-done")
    notes = list(dict.fromkeys(message.text(words) for message in [*state.about_the_file, *state.advice]))
    passed = sum(status == "passed" for status in statuses.values())
    content = (
        f'<progress value="{passed}" max="{len(statuses)}"></progress><p><strong>{html.prose(sentence)}</strong></p>'
    )
    content += "".join(f"<p>{html.prose(text)}</p>" for text in notes)
    content += f"<p>{'<br>'.join(map(escape, lines))}</p>"
    status = "passed" if state.is_ready and passed == len(statuses) else ""
    return box(content, "failed" if state.lost else status), _as_text([*lines, sentence, *notes])
