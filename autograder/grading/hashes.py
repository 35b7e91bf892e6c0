"""What a result depends on, in two parts: a change of words alone needs no student's code to run again."""

import json
from dataclasses import asdict
from pathlib import Path

from autograder.engine.model.bundle import Bundle
from autograder.engine.model.released import grade_id
from autograder.engine.notebook.source import parse_cell
from autograder.engine.words import ENGLISH, kit_texts
from autograder.files import digest

_PACKAGE = Path(__file__).resolve().parents[1]


def settings_hash(bundle: Bundle) -> str:
    """Of all that can change a score or a finding, the kit's own code included."""
    released, stored = bundle.notebook, bundle.to_json()
    assert released
    # Work on another assignment is no reason to grade this one again.
    del stored["texts"], stored["rules"]["language"], stored["neighbours"], stored["signatures"]
    stored["references"] = [bundle.references[name] for name in bundle.earlier + bundle.exercises]
    stored["notebook"] = [list(released.whole_sources), [asdict(item) for item in released.items]]
    if any(item.kind == "test" for item in released.items):  # they run the lesson's own code
        cells = [cell for cell in released.cells if cell["cell_type"] == "code"]
        sources = [released.whole_sources.get(grade_id(cell) or "", cell["source"]) for cell in cells]
        stored["notebook"] += [statement.source for source in sources for statement in parse_cell(source).statements]
    code = sorted(path for part in ("engine", "grading") for path in (_PACKAGE / part).rglob("*.py"))
    return digest(json.dumps(stored, sort_keys=True), *(path.read_bytes() for path in code))


def words_hash(bundle: Bundle) -> str:
    """Of the texts of findings and notes, and of the lesson that the graded notebook shows."""
    assert bundle.notebook
    language = bundle.rules.language
    texts = [language, bundle.texts, kit_texts(language), kit_texts(ENGLISH), bundle.notebook.notebook]
    return digest(json.dumps(texts, sort_keys=True))
