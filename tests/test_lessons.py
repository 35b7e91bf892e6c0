"""Every notebook runs in a real kernel."""

import shutil

import notebooks
import pytest
import solved
from notebooks import ROOT

from autograder.course.folder import Course
from autograder.engine.words import Words

COURSE = Course(ROOT)
FEW_STEPS = 10
# A long training run is made once, in English, by the test of its result.
LONG = [name for name in COURSE.lessons if solved.trains_long(name)]
SOLVED = [(name, code) for name in COURSE.lessons for code in ("en", "ja") if code != "en" or name not in LONG]


def test_each_long_training_run_has_a_test_of_its_own():
    sources = [path.read_text(encoding="utf-8") for path in (ROOT / "tests").glob("test_*.py")]
    for name in LONG:
        assert sum(source.count(f'solved.in_full("{name}"') for source in sources) == 1, name


@pytest.mark.parametrize(("assignment", "language"), SOLVED)
def test_solution_runs_top_to_bottom(assignment, language, pristine):
    text = notebooks.printed(solved.run(assignment, language, steps=FEW_STEPS))
    if assignment == "01_self_attention":
        rows = [" ".join(line.replace("[", " ").replace("]", " ").split()) for line in text.split("\n")]
        for printed in ("0.401 0.198 0.401", "0.164 0.164 0.673", "0.178 0.088 0.734", "0.500 0.500 0.000"):
            assert any(row.endswith(printed) for row in rows)


@pytest.mark.parametrize("language", ["en", "ja"])
@pytest.mark.parametrize("assignment", COURSE.lessons)
def test_untouched_release_reaches_its_end(assignment, language, pristine, tmp_path):
    """English from a course, with its checker. Japanese from the repository, with the installed kit."""
    root, suffix = (pristine.root, "") if language == "en" else (ROOT, ".ja")
    folder = shutil.copytree(root / "assignments" / assignment, tmp_path / assignment)
    text = notebooks.printed(notebooks.run(notebooks.read(folder / f"{assignment}{suffix}.ipynb"), folder))
    exercises = list(COURSE.lessons[assignment].answers)
    assert Words(language).say("check.progress", passed=0, count=len(exercises)) in text
    for name in exercises:
        assert text.count(f"○ {name}: {Words(language).say('label.not_attempted')}") == 2
