"""Cut clues to what the course reveals, and put them into its language."""

from collections.abc import Sequence

from autograder.engine.diagnose.clues import Clue
from autograder.engine.execute.outcome import Place
from autograder.engine.model.bundle import Bundle
from autograder.engine.model.result import Finding
from autograder.engine.words import Message


def to_findings(
    bundle: Bundle, name: str, clues: list[Clue], cell: int | None = None, sources: Sequence[str] = ()
) -> list[Finding]:
    """`cell` is the one among `sources` that is shown with the findings."""
    findings = []
    hint: Message | str = Message(f"hints.{name}.1")
    for clue in clues:
        line, elsewhere = _line(clue.place, cell, sources)
        message, details = clue.message, list(clue.details)
        if bundle.rules.reveal == "hint" and clue.is_secret:
            message, details = Message("hint.line" if line else "hint.plain", {"hint": hint}), []
            hint = ""  # once is enough
        elif bundle.rules.reveal == "fix" and clue.fix:
            details.append(clue.fix)
        wording = [part.to_json() for part in (message, *details, *elsewhere)]
        findings.append(Finding(clue.kind, finding_id(name, clue), line, wording=wording))
        if line:
            findings[-1].lines = sorted({line, *(_line(place, cell, sources)[0] or line for place in clue.also)})
        findings[-1].shapes = [[place[1], text] for place, text in clue.shapes if _line(place, cell, sources)[0]]
        findings[-1].put_into(bundle.words, name)
    return findings


def finding_id(name: str, clue: Clue) -> str:
    """A known mistake's id names the exercise that declares it, wherever it is made."""
    return clue.id if clue.message.key.startswith("mistake.") else f"{name}.{clue.id}"


def _line(place: Place | None, cell: int | None, sources: Sequence[str]) -> tuple[int | None, list[Message]]:
    """A line number counts in the answer's cell. A line in another cell is quoted instead."""
    if place is None or place[0] not in range(len(sources)):
        return None, []
    lines = sources[place[0]].split("\n")
    if not 0 < place[1] <= len(lines):
        return None, []
    if place[0] == cell:
        return place[1], []
    return None, [Message("detail.other-cell", {"code": lines[place[1] - 1].strip()[:120]})]
