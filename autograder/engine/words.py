"""Code holds ids, and `Words` turns them into one language. `Backticks` in a text mark code."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

LOCALES = Path(__file__).parent / "locales"
ENGLISH = "en"
ANY_LANGUAGE = ""
"""For a plain string in a declaration, which every language falls back to last."""

Texts = Mapping[str, Mapping[str, str]]
"""By language, then by id."""


def flattened(table: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Nested tables as dotted ids. A list's items are numbered from 1."""
    if not isinstance(table, (dict, list, tuple)):
        yield prefix, table
        return
    for key, value in table.items() if isinstance(table, dict) else enumerate(table, 1):
        yield from flattened(value, f"{prefix}.{key}" if prefix else str(key))


def kit_languages() -> list[str]:
    return sorted(folder.name for folder in LOCALES.iterdir() if any(folder.glob("*.toml")))


@cache
def kit_texts(language: str) -> dict[str, str]:
    """The engine's own messages. A checker has them as JSON, since Python 3.10 cannot read TOML."""
    if LOCALES.is_dir():
        import tomllib

        files = sorted((LOCALES / language).glob("*.toml"))
        return {key: str(text) for file in files for key, text in flattened(tomllib.loads(file.read_text("utf-8")))}
    packed: dict[str, str] = _packed_texts().get(language, {})
    return packed


@cache
def _packed_texts() -> Any:
    return json.loads(__spec__.loader.get_data(f"{LOCALES}.json"))  # type: ignore[union-attr]


class Words:
    def __init__(self, language: str = ENGLISH, course: Texts | None = None) -> None:
        """The `course`'s own texts come before the kit's. What a language lacks is taken from English."""
        self.language, course = language, course or {}
        self._tables = [course.get(language, {}), kit_texts(language), course.get(ENGLISH, {}), kit_texts(ENGLISH)]
        self._tables += [course[other] for other in sorted(course, reverse=True)]  # an author may have one language

    def find(self, key: str) -> str | None:
        return next((table[key] for table in self._tables if key in table), None)

    def say(self, key: str, /, **facts: Any) -> str:
        return Message(key, facts).text(self)

    def numbered(self, key: str) -> list[str]:
        items: list[str] = []
        while (text := self.find(f"{key}.{len(items) + 1}")) is not None:
            items.append(text)
        return items

    def of_notebook(self, english: str, japanese: str | None = None) -> str:
        """`kit.text` has two languages in the call, and the others in the text files, under the English."""
        in_the_call = japanese if self.language == "ja" else None
        return self._tables[0].get(f"notebook.{english}") or in_the_call or english

    def join(self, sentences: Iterable[str]) -> str:
        return self.say("language.between_sentences").join(sentence for sentence in sentences if sentence)


@dataclass
class Message:
    """An id, and the facts that fill its `{placeholders}`. A finding's id has a title, an explanation and a fix."""

    key: str
    facts: Mapping[str, Any] = field(default_factory=dict)

    def text(self, words: Words) -> str:
        """For a finding, its title. Empty for a part that the message lacks."""

        def fill(match: re.Match[str]) -> str:
            return _format(self.facts[match[1]], words) if match[1] in self.facts else match[0]

        template = words.find(self.key) or words.find(f"{self.key}.title")
        return re.sub(r"\{(\w+)\}", fill, template or "")

    def explanation(self) -> "Message":
        return Message(f"{self.key}.explanation", self.facts)

    def fix(self) -> "Message":
        return Message(f"{self.key}.fix", self.facts)

    def headline(self) -> "Message":
        """The title alone, as a sentence inside another finding."""
        return Message("detail.in-your-code", {"headline": self})

    def to_json(self) -> dict[str, Any]:
        return {"id": self.key, "facts": {name: _fact_to_json(value) for name, value in self.facts.items()}}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Message":
        return cls(stored["id"], {name: _fact_from_json(value) for name, value in stored["facts"].items()})


def _format(value: Any, words: Words) -> str:
    if isinstance(value, Message):
        return value.text(words)
    if isinstance(value, list):
        items = [f"`{item}`" if isinstance(item, str) else _format(item, words) for item in value]
        if all(isinstance(item, int) for item in value):
            return words.say("language.between_choices").join(items)
        is_prose = any(isinstance(item, Message) for item in value)
        return (" / " if is_prose else words.say("language.between_names")).join(items)
    return _number(value) if isinstance(value, float) else str(value)


def _number(value: float) -> str:
    return f"{value:.0f}" if value.is_integer() and abs(value) < 1e9 else f"{value:.3g}"


def _fact_to_json(value: Any) -> Any:
    if isinstance(value, Message):
        return value.to_json()
    if isinstance(value, list):
        return [_fact_to_json(item) for item in value]
    if isinstance(value, float):
        return value if abs(value) < float("inf") else str(value)
    return value if isinstance(value, int) else str(value)


def _fact_from_json(value: Any) -> Any:
    if isinstance(value, list):
        return [_fact_from_json(item) for item in value]
    return Message.from_json(value) if isinstance(value, dict) else value
