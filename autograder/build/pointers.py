"""The lines that send a student from a finding to the section that teaches it."""

import contextlib
import fnmatch
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from autograder.course.folder import Course
from autograder.course.lesson import Lesson
from autograder.engine.model.released import grade_id
from autograder.engine.words import ANY_LANGUAGE, ENGLISH, kit_texts
from autograder.errors import KitError

_HEADING = re.compile(r"##? +(.+)")


@dataclass
class Section:
    assignment: str
    exercise: str
    headings: dict[str, str]
    """By the tag of their cell."""
    teaches: list[str]

    def covers(self, key: str) -> bool:
        return bool(self.teaches and self._pattern.match(key.removeprefix("mistake.")))

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile("|".join(map(fnmatch.translate, self.teaches)))

    def heading(self, language: str) -> str:
        return (
            self.headings.get(language)
            or self.headings.get(ENGLISH)
            or min(self.headings.values(), default=self.exercise)
        )


def pointer_texts(course: Course, name: str, mistakes: list[str]) -> dict[str, dict[str, str]]:
    """They are words and no part of a verdict, so adding or dropping a section makes no grade out of date."""
    sections = _sections_up_to(course, name)
    general = [key.removesuffix(".title") for key in kit_texts(ENGLISH) if key.endswith(".title")]
    texts: dict[str, dict[str, str]] = {}
    for key in [*general, *mistakes]:
        if section := next((section for section in sections if section.covers(key)), None):
            texts.setdefault(ANY_LANGUAGE, {})[f"taught-in.{key}"] = section.exercise
            for language in course.languages:
                texts.setdefault(language, {})[f"pointer.{section.exercise}"] = course.words(language).say(
                    "label.pointer", assignment=section.assignment, section=section.heading(language)
                )
    return texts


def _sections_up_to(course: Course, name: str) -> list[Section]:
    """Only what the student has been given: nothing dropped, and no later assignment."""

    def given(assignment: str) -> list[Section]:
        dropped = course.settings.of(assignment).dropped_exercises
        return [section for section in sections_of(course.lessons[assignment]) if section.exercise not in dropped]

    found = []
    for other in course.taught:
        if other < name:
            with contextlib.suppress(KitError):  # a lesson that is being written says so when it is released
                found += given(other)
    return found + given(name)


def sections_of(lesson: Lesson) -> Iterator[Section]:
    """Those whose answer cell says what they teach."""
    teaches, headings = lesson.teaches, dict[str, str]()
    for cell in json.loads(lesson.text, strict=False).get("cells", []):
        if cell.get("cell_type") == "markdown" and (heading := _HEADING.match("".join(cell.get("source", "")))):
            new = dict.fromkeys(cell.get("metadata", {}).get("tags") or [ANY_LANGUAGE], heading[1].strip())
            is_translation = ANY_LANGUAGE not in headings | new and headings.keys().isdisjoint(new)
            headings = headings | new if is_translation else new
        elif (label := grade_id(cell) or "") in teaches:
            yield Section(lesson.name, label, headings, teaches[label])
