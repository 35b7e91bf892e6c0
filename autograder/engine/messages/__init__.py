"""Everything that the engine says to a student, in English and Japanese.

An entry is `(English, Japanese)`. A finding's text is `headline|explanation`. `Backticks` mark code.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from autograder.engine.messages import classroom, crashes, edits, labels, notes, slips

LANGUAGES = ("en", "ja")
CATALOGUE = {
    key: entry for part in (classroom, crashes, edits, labels, notes, slips) for key, entry in part.MESSAGES.items()
}


@dataclass
class Message:
    key: str
    facts: Mapping[str, Any] = field(default_factory=dict)
    words: Mapping[str, Sequence[str]] | None = None
    """An exercise's own words by language, in place of the catalogue's."""

    def _templates(self, language: str) -> Sequence[str]:
        return self.words[language] if self.words else CATALOGUE[self.key][LANGUAGES.index(language)].split("|")

    def parts(self, language: str) -> list[str]:
        def fill(match: re.Match[str]) -> str:
            return _format(self.facts[match[1]], language) if match[1] in self.facts else match[0]

        return [re.sub(r"\{(\w+)\}", fill, template) for template in self._templates(language)]

    def text(self, language: str) -> str:
        return self.parts(language)[0]

    def headline(self) -> "Message":
        """The headline alone, as a sentence inside another finding."""
        return Message("detail.in-your-code", {"headline": {language: self.text(language) for language in LANGUAGES}})

    def fix(self) -> "Message | None":
        if any(len(self._templates(language)) < 3 for language in LANGUAGES):
            return None
        return Message(self.key, self.facts, {language: self._templates(language)[2:] for language in LANGUAGES})


def is_known(key: str) -> bool:
    return key in CATALOGUE


def say(key: str, language: str, /, **facts: Any) -> str:
    return Message(key, facts).text(language)


def join_sentences(sentences: Iterable[str], language: str) -> str:
    return ("" if language == "ja" else " ").join(sentence for sentence in sentences if sentence)


def _format(value: Any, language: str) -> str:
    if isinstance(value, dict):
        return str(value[language])
    if isinstance(value, list):
        items = [f"`{item}`" if isinstance(item, str) else _format(item, language) for item in value]
        if all(isinstance(item, int) for item in value):
            return ("、または " if language == "ja" else " or ").join(items)
        is_prose = any(isinstance(item, dict) for item in value)
        return (" / " if is_prose else "、" if language == "ja" else ", ").join(items)
    if isinstance(value, float):
        return f"{value:.0f}" if value == round(value) and abs(value) < 1e9 else f"{value:.3g}"
    return str(value)
