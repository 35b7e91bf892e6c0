"""Made-up classes, whose notebooks hold the model-written answers of `answers/`."""

import itertools
import json
import random
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from labelled import ANSWERS, Answer, read_answers

Student = dict[str, str]
"""The code of each answer cell."""

_HOMEWORK = ("homework_public", "homework", "homework_more", "homework_reviewed", "homework_tuning", "homework_twelve")
_SHORT = ("basic", "tuning", "fresh")


def _pool(sets: Sequence[str], exercises: Sequence[str], verdict: str) -> list[Answer]:
    answers = [answer for name in sets for answer in read_answers(ANSWERS / f"{name}.toml")]
    return [answer for answer in answers if answer["exercise"] in exercises and answer["verdict"] == verdict]


def _decks(answers: list[Answer], chance: random.Random) -> dict[str, Iterator[str]]:
    """By exercise. No answer comes twice before all have come once."""
    codes: dict[str, list[str]] = {}
    for answer in chance.sample(answers, len(answers)):
        codes.setdefault(answer["exercise"], []).append(answer["code"])
    return {name: itertools.cycle(own) for name, own in codes.items()}


def struggling(exercises: Sequence[str], size: int) -> list[Student]:
    """One answer in four is wrong, and about half of those have several faults."""
    chance = random.Random(0)
    right = _decks(_pool(_HOMEWORK + _SHORT, exercises, "right"), chance)
    wrong = _decks(_pool(_HOMEWORK, exercises, "wrong"), chance)
    failing = {name: set(chance.sample(range(size), size // 4)) for name in exercises}
    return [
        {name: next((wrong if number in failing[name] else right)[name]) for name in exercises}
        for number in range(size)
    ]


def easy(exercises: Sequence[str], size: int) -> list[Student]:
    """Three students in ten have one wrong answer."""
    chance, right, wrong = random.Random(0), _pool(_SHORT, exercises, "right"), _pool(_SHORT, exercises, "wrong")
    students = []
    for number in range(size):
        students.append(
            {name: chance.choice([a for a in right if a["exercise"] == name])["code"] for name in exercises}
        )
        if number % 10 in (1, 4, 7):
            answer = chance.choice(wrong)
            students[-1][answer["exercise"]] = answer["code"]
    return students


def all_distinct(students: Sequence[Student]) -> list[Student]:
    """With a comment inside every function, so that no student's work can stand for another's."""
    return [
        {name: re.sub(r"(?m)^def .*", rf"\g<0>  # student {number}", code) for name, code in student.items()}
        for number, student in enumerate(students)
    ]


def hand_in(released: Path, students: Sequence[Student]) -> None:
    """`released` is the notebook, in its course."""
    notebook, root = json.loads(released.read_bytes()), released.parents[2]
    for number, answers in enumerate(students):
        for cell in notebook["cells"]:
            if (name := cell["metadata"].get("nbgrader", {}).get("grade_id")) in answers:
                cell["source"] = answers[name]
        folder = root / "submitted" / f"s{number:04}" / released.stem
        folder.mkdir(parents=True)
        (folder / released.name).write_text(json.dumps(notebook, indent=1))
