"""Put clues into the course's language, and cut them to what the course reveals."""

from collections.abc import Sequence

from autograder.engine.diagnose.evidence import Clue
from autograder.engine.messages import Message, join_sentences
from autograder.engine.model.result import Finding
from autograder.engine.model.rules import Rules


def to_findings(
    name: str, clues: list[Clue], cell: int | None, sources: Sequence[str], rules: Rules, hints: list[dict[str, str]]
) -> list[Finding]:
    findings = []
    for clue in clues:
        line, elsewhere = _line(clue, cell, sources)
        message, details = clue.message, list(clue.details)
        if rules.reveal == "hint" and clue.is_secret:
            message, details = Message("hint.line" if line else "hint.plain", {"hint": hints[0] if hints else ""}), []
        elif rules.reveal == "fix" and clue.fix:
            details.append(clue.fix)
        title, body = message.parts(rules.language)[:2]
        explanation = join_sentences([body, *(d.text(rules.language) for d in details + elsewhere)], rules.language)
        headline = Message(
            "label.finding-at" if line else "label.finding", {"name": name, "line": line, "title": title}
        )
        text = join_sentences([headline.text(rules.language), explanation], rules.language)
        id = clue.id if clue.message.words else f"{name}.{clue.id}"
        findings.append(Finding(clue.kind, id, line, text, title, explanation))
    return findings


def _line(clue: Clue, cell: int | None, sources: Sequence[str]) -> tuple[int | None, list[Message]]:
    """A line number counts in the answer's cell. A line in another cell is quoted instead."""
    if clue.place is None or clue.place[0] not in range(len(sources)):
        return None, []
    lines = sources[clue.place[0]].split("\n")
    if not 0 < clue.place[1] <= len(lines):
        return None, []
    if clue.place[0] == cell:
        return clue.place[1], []
    return None, [Message("detail.other-cell", {"code": lines[clue.place[1] - 1].strip()[:120]})]
