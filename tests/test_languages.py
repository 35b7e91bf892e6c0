"""All that a student reads exists in English and Japanese."""

import re

import notebooks
import pytest
from notebooks import ROOT

from autograder.build.bundles import load_bundle
from autograder.course.folder import Course
from autograder.engine.diagnose.repair.kinds import Kind
from autograder.engine.words import kit_texts

COURSE = Course(ROOT)
CATALOGUE = {key.removesuffix(".title") for key in kit_texts("en")} | set(kit_texts("en"))
JAPANESE = re.compile(r"[ぁ-んァ-ン一-龥]")
SAMPLE = re.compile(r"`猫`")  # the tokenizer's example of a character with several bytes


def assert_twins(english, japanese):
    assert set(re.findall(r"\{(\w+)\}", english)) == set(re.findall(r"\{(\w+)\}", japanese)), english
    assert english.count("`") % 2 == japanese.count("`") % 2 == 0, english
    assert not JAPANESE.search(SAMPLE.sub("", english)), english
    is_prose = re.search(r"[A-Za-z]{2,} [a-z]{2,}", re.sub(r"`[^`]*`|\{\w+\}", "", english))
    assert JAPANESE.search(japanese) or not is_prose, english


def assert_same_texts(english, japanese):
    assert english.keys() == japanese.keys()
    for key in english:
        assert_twins(english[key], japanese[key])


def test_every_message_of_the_engine():
    assert_same_texts(kit_texts("en"), kit_texts("ja"))


def test_every_message_that_the_code_asks_for_exists():
    families = "|".join({key.partition(".")[0] for key in CATALOGUE})
    files = [path for suffix in ("py", "html") for path in (ROOT / "autograder").rglob(f"*.{suffix}")]
    asked = {key for path in files for key in re.findall(rf"[\"']((?:{families})\.[a-z_-]+)[\"']", path.read_text())}
    assert len(asked) > 100
    lists = {key.removesuffix(".1") for key in CATALOGUE}
    assert {key for key in asked if not key.endswith((".html", ".json", ".py"))} <= {*CATALOGUE, *lists}


def test_no_declaration_holds_prose():
    assert not [path for path in (ROOT / "solutions").rglob("*.py") if JAPANESE.search(path.read_text())]


def test_every_kind_of_edit_has_its_words():
    assert {f"edit.{kind.id}" for kind in Kind} <= set(CATALOGUE)


@pytest.mark.parametrize("assignment", COURSE.lessons)
def test_every_exercises_words(assignment, pristine):
    bundle = load_bundle(COURSE, assignment, hidden=False)
    assert_same_texts(bundle.texts["en"], bundle.texts["ja"])
    for name, exercise in bundle.practice.items():
        assert len(bundle.words.numbered(f"hints.{name}")) == 3
        assert exercise.mistakes
        assert all(bundle.words.find(f"mistake.{id}.explanation") for id in exercise.mistakes)
        assert all(group.title in bundle.texts["ja"] | kit_texts("ja") for group in exercise.groups)


@pytest.mark.parametrize("assignment", COURSE.lessons)
def test_every_lesson_has_each_text_twice(assignment):
    cells = notebooks.solution(assignment).cells
    texts = [cell for cell in cells if cell.cell_type == "markdown" and "nbgrader" not in cell.metadata]
    assert [cell.metadata.tags for cell in texts] == [["en"], ["ja"]] * (len(texts) // 2)
    assert all(JAPANESE.search(cell.source) for cell in texts[1::2])
    for cell in cells:
        assert ("# en:" in cell.source) == ("# ja:" in cell.source)
    english = notebooks.read(ROOT / "assignments" / assignment / f"{assignment}.ipynb")
    sources = [SAMPLE.sub("", cell.source) for cell in english.cells]
    if assignment == "09_tokenizer":  # it tokenizes Japanese strings
        sources = [re.sub(r'(?<!print\()"[^"\n]*"', "", source) for source in sources]
    assert [source for source in sources if JAPANESE.search(source)] == []
