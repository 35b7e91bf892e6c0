"""Students who went wrong in the same way, under a heading that is true of each of them."""

import builtins
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from autograder.engine.model.result import ExerciseResult, Finding
from autograder.gradebook.student_grade import StudentGrade

_HIDDEN = "…"
_OWN_SPELLING = ("old", "new")
"""The facts of a finding that quote code. One mistake is spelled in many ways."""


@dataclass
class Member:
    grade: StudentGrade
    finding: Finding
    code: str
    title: str


@dataclass
class MistakeGroup:
    exercise: str
    common_title: str
    members: list[Member] = field(default_factory=list)

    @property
    def title(self) -> str:
        titles = {member.title for member in self.members}
        return titles.pop() if len(titles) == 1 else self.common_title

    @property
    def example(self) -> Member:
        """The shortest answer that has a line to mark."""
        return min(self.members, key=lambda member: (member.finding.line is None, len(member.code)))


class Anonymiser:
    """People sign their work in comments, strings, error messages and the names of variables."""

    def __init__(self, lesson: str) -> None:
        self._lesson_words = set(re.findall(r"[A-Za-z_]\w*", lesson))
        self._harmless = {*self._lesson_words, *dir(np), *dir(np.ndarray), *dir(builtins)}

    def finding_text(self, text: str, finding: Finding) -> str:
        """Without each fact that holds a string, or a word from neither the lesson nor NumPy."""
        if not finding.wording:  # version 1.0.0 did not keep the facts apart
            return re.sub(r"`[^`]*`", lambda quote: quote[0] if self._is_harmless(quote[0]) else f"`{_HIDDEN}`", text)
        facts = [fact for _, fact in _facts(finding.wording) if not self._is_harmless(fact)]
        return _without(text, facts)

    def code(self, code: str, author: StudentGrade) -> str:
        """Without their id and name. A Max keeps `np.max`, which gives nobody away."""
        own = {author.student, *re.findall(r"[^\W_]+", f"{author.student} {author.name}".lower())}
        telling = [word for word in own - self._lesson_words if len(word) > 2 or not word.isascii()]
        if not telling:
            return code
        pattern = re.compile("|".join(map(re.escape, sorted(telling, key=len, reverse=True))), re.IGNORECASE)
        return re.sub(
            r"\w+", lambda word: word[0] if word[0] in self._lesson_words else pattern.sub(_HIDDEN, word[0]), code
        )

    def _is_harmless(self, fact: str) -> bool:
        words = re.findall(r"\w+", fact)
        return not re.search("[\"'#]", fact) and all(
            word in self._harmless or re.fullmatch(r"[a-zA-Z]|\d{1,4}e?", word) for word in words
        )


def group_mistakes(
    grades: list[StudentGrade], anonymiser: Anonymiser | None
) -> tuple[list[MistakeGroup], list[MistakeGroup]]:
    """Those with a known cause and those without, each with the largest group first."""
    named: dict[object, MistakeGroup] = {}
    unnamed: dict[object, MistakeGroup] = {}
    for grade, exercise, answer in _wrong_answers(grades):
        causes = [finding for finding in answer.findings if finding.kind == "cause"]
        for finding in causes or answer.findings[:1]:
            title = anonymiser.finding_text(finding.title, finding) if anonymiser else finding.title
            common = title
            for name, fact in _facts(finding.wording[:1]):
                if name in _OWN_SPELLING:
                    common = common.replace(f"`{fact}`", f"`{_HIDDEN}`")
            groups, kind = (named, finding.id) if causes else (unnamed, answer.behaviour or finding.id)
            group = groups.setdefault((exercise, kind, common), MistakeGroup(exercise, common))
            if not group.members or group.members[-1].grade is not grade:
                code = anonymiser.code(answer.code, grade) if anonymiser else answer.code
                group.members.append(Member(grade, finding, code, title))
    return _ranked(named), _ranked(unnamed)


def _wrong_answers(grades: list[StudentGrade]) -> Iterator[tuple[StudentGrade, str, ExerciseResult]]:
    for grade in grades:
        for item in grade.released.items:
            if grade.result and item.kind == "exercise" and grade.verdict(item) == "failed":
                yield grade, item.name, grade.result.exercises[item.name]


def _ranked(groups: dict[object, MistakeGroup]) -> list[MistakeGroup]:
    return sorted(groups.values(), key=lambda group: -len(group.members))


def _facts(value: Any, name: str = "") -> Iterator[tuple[str, str]]:
    """The texts that fill stored messages, with their placeholders' names."""
    if isinstance(value, dict):
        for key, fact in value["facts"].items():
            yield from _facts(fact, key)
    elif isinstance(value, list):
        for item in value:
            yield from _facts(item, name)
    elif isinstance(value, str) and value:
        yield name, value


def _without(text: str, facts: list[str]) -> str:
    for fact in sorted(facts, key=len, reverse=True):
        text = text.replace(fact, _HIDDEN)
    return text
