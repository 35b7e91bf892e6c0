"""`grading.toml`: a mistake gets a message with its key, and the way a file was saved makes no difference."""

import re
import shutil
import tomllib
from datetime import datetime

import notebooks
import pytest
from courses import FIRST, CourseFolder
from hypothesis import given
from hypothesis import settings as examples
from hypothesis import strategies as st
from pydantic import BaseModel

from autograder.course.folder import Course
from autograder.course.settings import Assignment, Settings
from autograder.engine.model.result import ExerciseResult, Finding, GroupResult, Result
from autograder.errors import KitError
from autograder.gradebook.due_dates import DueDates
from autograder.gradebook.late import lateness

OWN = f"assignments.{FIRST}"
USUAL = (notebooks.ROOT / "grading.toml").read_text()
TABLES = {
    name: field.annotation
    for name, field in Settings.model_fields.items()
    if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel)
}
KEYS = ["language", *(f"{name}.{key}" for name, table in TABLES.items() for key in table.model_fields)]


@pytest.fixture(scope="module")
def lessons_only(tmp_path_factory):
    root = tmp_path_factory.mktemp("settings")
    shutil.copytree(notebooks.SOLUTIONS, root / "solutions")
    return CourseFolder(root)


@pytest.fixture
def folder(lessons_only):
    (lessons_only.root / "grading.toml").write_text(USUAL)
    return lessons_only


def refusal(folder):
    return folder.attnkit("release", FIRST, status=2)


@pytest.mark.parametrize(
    ("key", "meant"),
    [
        ("langauge", "language"),
        ("limit", "limits"),
        ("limits.second", "seconds"),
        ("late.time_zone", "timezone"),
        (f"{OWN}.extension", "extensions"),
        (f"{OWN}.points.sofmax", "softmax"),
    ],
)
def test_a_mistyped_key_gets_a_suggestion(folder, key, meant):
    folder.set(key, 1)
    assert f"`{key}` is not known. Did you mean `{meant}`? Allowed here:" in refusal(folder)


@pytest.mark.parametrize(
    ("key", "value", "advice"),
    [
        ("language", "jp", "'en' or 'ja'"),
        ("feedback", "fix", "a table"),
        ("feedback.reveal", "all", "'hint', 'cause' or 'fix'"),
        ("tolerance.relative", "1e-5", "number"),
        ("tolerance.absolute", float("nan"), "should be"),
        ("limits.seconds", 0, "greater than 0"),
        ("limits.memory_mb", "1GB", "integer"),
        ("limits.require_confinement", "yes", "boolean"),
        ("late.timezone", "Tokyo", "Asia/Tokyo"),
        ("late.timezone", "../x", "Asia/Tokyo"),
        ("late.percent_per_day", 110, "100"),
        ("assignments.01_self_atention.due", "2027-04-20", f"Did you mean `{FIRST}`"),
        (f"{OWN}.points.softmax", -1, "0"),
        (f"{OWN}.points.softmax", True, "is true"),
        (f"{OWN}.due", "20/04/2027", "2027-04-20T23:59:00"),
        (f"{OWN}.due", datetime(9999, 12, 31, 23), "year"),
        (f"{OWN}.extensions.s01", 3, "2027-04-20T23:59:00"),
        (f"{OWN}.drop", "softmax", '["softmax"]'),
        (f"{OWN}.drop", ["sofmax"], "Did you mean `softmax`"),
    ],
)
def test_a_bad_value_is_named_with_what_is_allowed(folder, key, value, advice):
    folder.set(key, value)
    told = refusal(folder)
    assert "grading.toml" in told and key.removesuffix(".due") in told and advice in told


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        (USUAL.replace('"en"', "“en”", 1), "line 4"),
        (USUAL + "\n[limits]\n", "not valid TOML"),
        ("language = " + "[" * 5000, "not valid TOML"),
        ("language = " + "1" * 5000, "not valid TOML"),
        (USUAL.replace("\nsoftmax = ", "\n# "), "add a line such as `softmax = 3`"),
        ("", f"under [{OWN}.points]"),
    ],
    ids=range(6),
)
def test_a_broken_file_is_explained(folder, text, advice):
    (folder.root / "grading.toml").write_text(text)
    assert advice in refusal(folder)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp932", "utf-16"])
def test_the_way_it_was_saved_makes_no_difference(folder, encoding):
    text = f'# 配点の表\n{USUAL}\n[{OWN}.extensions]\n"山田 太郎" = 2027-04-27\n'
    (folder.root / "grading.toml").write_text(text)
    clean = Course(folder.root).settings
    (folder.root / "grading.toml").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert Course(folder.root).settings == clean
    assert clean.of(FIRST).extensions == {"山田 太郎": datetime(2027, 4, 27, 23, 59, 59)}


def test_a_key_that_is_left_out_takes_the_kits_value(folder):
    usual = Course(folder.root).settings
    (folder.root / "grading.toml").write_text("[limits]\nseconds = 77\n" + USUAL[USUAL.index("\n[assignments.") :])
    assert Course(folder.root).settings == usual.model_copy(
        update={"limits": usual.limits.model_copy(update={"seconds": 77})}
    )


_scalars = st.booleans() | st.integers() | st.floats() | st.text(max_size=12) | st.datetimes() | st.dates() | st.times()


@examples(max_examples=40)
@given(
    st.sampled_from([*KEYS, *TABLES, "assignments", OWN, *(f"{OWN}.{key}" for key in Assignment.model_fields)]),
    _scalars | st.lists(_scalars, max_size=2) | st.dictionaries(st.sampled_from(["s01", "softmax"]), _scalars),
)
def test_any_value_works_or_is_explained(lessons_only, key, value):
    (lessons_only.root / "grading.toml").write_text(USUAL[: USUAL.index("[assignments.02")])
    lessons_only.set(key, value)
    course = Course(lessons_only.root)
    try:
        course.rules(FIRST)
    except KitError as error:
        assert "grading.toml" in str(error)
    else:
        due = DueDates(course.settings, FIRST).of_student("s01", None)
        assert 0 <= lateness(course.settings, due, False, datetime(2027, 1, 1).astimezone(), False).percent <= 100


def test_the_manual_has_every_key_and_field():
    named = set(re.findall(r"`([\w.]+)`", (notebooks.ROOT / "docs" / "configuration.md").read_text()))
    fields = [name for kind in (Result, ExerciseResult, Finding, GroupResult) for name in kind.__dataclass_fields__]
    assert not {*KEYS, *Assignment.model_fields, *fields} - named
    assert tomllib.loads(USUAL).keys() == Settings.model_fields.keys()
