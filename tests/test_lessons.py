"""Every notebook runs in a real kernel."""

import shutil

import notebooks
import pytest
from notebooks import ROOT, SOLUTIONS

from autograder.course.folder import Course
from autograder.engine.words import Words

COURSE = Course(ROOT)


@pytest.mark.parametrize("language", ["en", "ja"])
@pytest.mark.parametrize("assignment", COURSE.lessons)
def test_solution_runs_top_to_bottom(assignment, language, pristine):
    notebook = notebooks.run(notebooks.solution(assignment, language), SOLUTIONS / assignment)
    text, count = notebooks.printed(notebook), len(COURSE.lessons[assignment].answers)
    assert Words(language).say("check.progress", passed=count, count=count) in text
    assert Words(language).say("check.waiting").partition("{")[0] not in text
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)
    assert "Glyph" not in text, "a picture has characters that its font lacks"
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
