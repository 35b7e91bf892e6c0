"""Gather the words that an assignment's exercises need, from the text files and from the declarations."""

from collections import defaultdict
from typing import Any

from autograder.course.folder import Course
from autograder.engine.model.exercise import MISTAKE_PARTS
from autograder.errors import KitError

Needs = list[dict[str, Any]]
"""`declarations.Phrase`s, as the compiler stored them."""


def gather_texts(course: Course, name: str, phrases: Needs) -> dict[str, dict[str, str]]:
    """An assignment's file comes before the shared one, and that before words in the declaration."""
    lesson = course.lessons[name]
    own = [other.texts for other in (*course.prerequisites(name), lesson)]
    texts: dict[str, dict[str, str]] = defaultdict(
        dict, {language: dict(table) for language, table in course.locales.items()}
    )
    for language, table in lesson.texts.items():
        texts[language] |= {key: text for key, text in table.items() if key.startswith("notebook.")}
    for phrase in phrases:
        is_found = False
        sources = [(phrase["inline"], "")]
        sources += [(course.shared_texts, phrase["shared_id"])] if phrase["shared_id"] else []
        for files, id in [*sources, *((files, phrase["id"]) for files in own)]:
            for language, table in files.items():
                for suffix in _suffixes(phrase):
                    if id + suffix in table:
                        texts[language][phrase["key"] + suffix] = table[id + suffix]
                        is_found |= suffix == ".title"
        if phrase["kind"] == "mistake" and not is_found:
            raise KitError(
                f"{course.solutions / phrase['where']}: this mistake has no words. Add a table [{phrase['id']}] "
                f"with its `title` and `explanation` to text/en.toml in its assignment's folder."
            )
    return dict(texts)


def _suffixes(phrase: dict[str, Any]) -> list[str]:
    if phrase["kind"] == "hints":
        return [f".{number}" for number in range(1, 100)]
    return [f".{part}" for part in MISTAKE_PARTS] if phrase["kind"] == "mistake" else [""]


def unused_texts(course: Course, name: str, phrases: Needs) -> list[str]:
    """Entries of the assignment's files that nothing asks for, most often under a mistyped id."""
    used = {phrase["id"] + suffix for phrase in phrases for suffix in _suffixes(phrase)}
    used |= {f"{cell.grade_id}.rubric" for cell in course.lessons[name].cells if cell.grade_id}
    return [
        f"text/{language}.toml: nothing uses `{key}`. Check its spelling against the declaration, or delete it."
        for language, table in course.lessons[name].texts.items()
        for key in table
        if key not in used and not key.startswith("notebook.")
    ]
