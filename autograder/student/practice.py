"""An assignment's practice cases and rules, as its checker carries them."""

import json
import zipfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from autograder.engine.assess import Exam
from autograder.engine.model.exercise import CompiledExercise
from autograder.engine.model.rules import Rules
from autograder.errors import KitError

DATA_FILE = "practice.json"
FORMAT = 1
"""A checker carries its own engine, but `attnkit check` of any later release reads its data too."""


def checker_name(assignment: str) -> str:
    return f"checker_{assignment}.zip"


@dataclass
class Practice:
    exam: Exam
    earlier: dict[str, list[str]]
    """The exercises of each assignment that this one builds on."""

    @classmethod
    def from_plain(cls, plain: dict[str, Any], language: str | None) -> "Practice":
        rules = Rules.from_plain(plain["rules"])
        packs = {name: CompiledExercise.from_plain(pack) for name, pack in plain["packs"].items()}
        earlier = [name for names in plain["earlier"].values() for name in names]
        exam = Exam(replace(rules, language=language or rules.language), earlier, plain["exercises"], packs)
        return cls(exam, plain["earlier"])


def load_practice(assignment: str, folder: Path, language: str | None) -> Practice:
    """From the checker in `folder`. Without one, from the installed kit."""
    path = folder / checker_name(assignment)
    if path.is_file():
        try:
            with zipfile.ZipFile(path) as archive:
                return Practice.from_plain(json.loads(archive.read(DATA_FILE)), language)
        except (OSError, zipfile.BadZipFile, KeyError, ValueError, TypeError) as error:
            raise KitError(
                f"{path.name} is damaged. Download it again. / 壊れています。再度ダウンロードしてください。"
            ) from error
    try:
        from autograder.build.checker import practice_data
        from autograder.course.folder import BUILT_IN, Course
    except ImportError:
        raise KitError(
            f"Put {path.name} beside this notebook. / このノートブックと同じフォルダに置いてください。"
        ) from None
    course = Course.around(folder)
    course = course if course and assignment in course.lessons else Course(BUILT_IN)
    if assignment not in course.lessons:
        raise KitError(f"Put {path.name} beside this notebook. / このノートブックと同じフォルダに置いてください。")
    return Practice.from_plain(practice_data(course, assignment), language)
