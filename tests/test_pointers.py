"""A finding points to the section that teaches it, and only where the student has that section."""

import json
import shutil
import tomllib
from fnmatch import fnmatchcase

import nbformat
import notebooks
import pytest
from courses import FIRST, NO_KEEPDIMS, CourseFolder
from frozen import unpack_frozen_course
from notebooks import ROOT, SOLUTIONS

from autograder.build.bundles import load_bundle
from autograder.build.checker import checker_zip
from autograder.build.pointers import sections_of
from autograder.course.folder import Course
from autograder.engine.assess import Assessment
from autograder.engine.checker import read_checker
from autograder.engine.execute.executors import new_executor
from autograder.engine.notebook.program import Program
from autograder.engine.words import flattened, kit_texts
from autograder.errors import KitError
from autograder.student import views

WARM_UP, COURSE = "00_numpy", Course(ROOT)
KEEPDIMS = "To review: `00_numpy`, section “3. Along an axis: `axis` and `keepdims`”."
ONE_BATCH_AXIS = "def attention_scores(q, k):\n    return q @ k.transpose(0, 2, 1) / np.sqrt(q.shape[2])"


@pytest.fixture(scope="module")
def assess():
    with new_executor(COURSE.rules(FIRST).limits, []) as executor:

        def run(bundle, source):
            name = source.removeprefix("def ").partition("(")[0]
            return Assessment(bundle, Program([source]), executor).one(name)

        yield run


def bundle_of(root, assignment=FIRST):
    return load_bundle(Course(root), assignment, hidden=False)


def pointers(result):
    assert result.findings
    return [finding.pointer for finding in result.findings]


def copy_of_the_course(folder):
    shutil.copytree(SOLUTIONS, folder / "solutions")
    shutil.copy(ROOT / "grading.toml", folder)
    return CourseFolder(folder)


def declare(course, assignment, exercise, teaches):
    path = course.root / "solutions" / assignment / f"{assignment}.ipynb"
    notebook = notebooks.read(path)
    notebooks.cell(notebook, exercise).metadata.setdefault("attnkit", {})["teaches"] = teaches
    nbformat.write(notebook, path)


@pytest.mark.parametrize(
    ("source", "section"),
    [
        (NO_KEEPDIMS, 3),
        (ONE_BATCH_AXIS, 1),
        ("def attention_scores(q, k):\n    return q @ k.T / np.sqrt(q.shape[-1])", 5),
        ("def attention_scores(q, k):\n    q /= np.sqrt(q.shape[-1])\n    return q @ k.mT", 8),
    ],
)
def test_a_slip_points_to_its_section_in_each_language(assess, source, section):
    bundle = bundle_of(ROOT)
    (finding,) = assess(bundle, source).findings
    assert finding.pointer.startswith(f"To review: `00_numpy`, section “{section}. ")
    finding.put_into(bundle.with_rules(language="ja").words, "attention_scores")
    assert finding.pointer.startswith(f"復習: `00_numpy` の「{section}. ") and finding.pointer.endswith("」")


def test_the_students_checker_shows_it_once(assess, tmp_path):
    (path := tmp_path / "checker.zip").write_bytes(checker_zip(COURSE, FIRST))
    bundle = read_checker(path, None)
    result = assess(bundle, NO_KEEPDIMS)
    result.findings *= 2
    assert views.result_text("softmax", result, bundle.words).count(KEEPDIMS) == 1
    assert views.result_html("softmax", result, [], bundle.words).count("To review: <code>00_numpy</code>") == 1


def test_no_pointer_for_another_mistake_or_to_the_section_at_hand(assess):
    assert pointers(assess(bundle_of(ROOT), "def attention_scores(q, k):\n    return q @ k.mT")) == [""]
    at_hand = "def track_moments(x):\n    return x.T @ x / x.shape[-2]"
    assert pointers(assess(bundle_of(ROOT, WARM_UP), at_hand)) == [""]


def test_a_course_that_gives_only_hints_does_not_give_the_cause_away(assess):
    assert pointers(assess(bundle_of(ROOT).with_rules(reveal="hint"), NO_KEEPDIMS)) == [""]


def test_the_report_loses_it_with_the_section_and_nothing_is_graded_again(course):
    course.submit("ann", course.answered(softmax=NO_KEEPDIMS, attention_scores=ONE_BATCH_AXIS))
    for drop, count in (([], 2), (["stretch_to_unit_range"], 1), (True, 0)):
        course.set(f"assignments.{WARM_UP}.drop", drop)
        told = course.attnkit("grade", FIRST)
        assert ("1 unchanged" in told) == bool(drop)
        assert course.report("ann").read_text(encoding="utf-8").count("To review: ") == count


def test_no_pointer_in_a_course_that_the_first_release_made(assess, tmp_path):
    course = unpack_frozen_course(tmp_path)
    bundle = bundle_of(course.root)
    assert pointers(assess(bundle, NO_KEEPDIMS)) == [""] and WARM_UP not in json.dumps(bundle.to_json())


def test_any_lesson_can_teach_a_finding_to_itself_and_later_ones(assess, tmp_path):
    course = copy_of_the_course(tmp_path)
    unscaled = "def attention_scores(q, k):\n    return q @ k.mT"
    declare(course, "02_multi_head", "score_variances", ["attention_scores.no-scale"])
    assert pointers(assess(bundle_of(tmp_path), unscaled)) == [""]
    declare(course, FIRST, "softmax", ["*.no-scale"])
    (pointer,) = pointers(assess(bundle_of(tmp_path), unscaled))
    assert pointer.startswith(f"To review: `{FIRST}`, section “") and "Softmax" in pointer
    declare(course, FIRST, "softmax", "*.no-scale")
    with pytest.raises(KitError, match="cell `softmax`, write `teaches` as a list"):
        bundle_of(tmp_path)


def test_an_unreadable_earlier_lesson_costs_only_its_pointers(assess, tmp_path):
    copy_of_the_course(tmp_path)
    (tmp_path / "solutions" / WARM_UP / f"{WARM_UP}.ipynb").write_text('{"cells": [')
    assert pointers(assess(bundle_of(tmp_path), NO_KEEPDIMS)) == [""]


def test_all_that_a_section_teaches_exists():
    files = [*SOLUTIONS.glob("*/text/en.toml"), SOLUTIONS / "shared.en.toml"]
    keys = [*kit_texts("en"), *(key for file in files for key, _ in flattened(tomllib.loads(file.read_text("utf-8"))))]
    ids = [key.removesuffix(".title").replace(".mistakes.", ".") for key in keys if key.endswith(".title")]
    patterns = [pattern for lesson in COURSE.lessons.values() for one in sections_of(lesson) for pattern in one.teaches]
    assert patterns and [pattern for pattern in patterns if not any(fnmatchcase(id, pattern) for id in ids)] == []


def test_nothing_needs_the_warm_up_and_it_needs_nothing():
    assert [name for name, lesson in COURSE.lessons.items() if WARM_UP in lesson.needs] == []
    assert not bundle_of(ROOT, WARM_UP).suppliers
