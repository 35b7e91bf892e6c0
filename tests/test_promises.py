"""What is released keeps working. Files in `released/` are added to, never changed."""

import json

from notebooks import ROOT

from autograder.build.bundles import load_bundle
from autograder.course.folder import Course
from autograder.engine.model.result import Result
from autograder.engine.words import flattened

RELEASED = ROOT / "tests/released"


def test_signatures_that_students_notebooks_rely_on():
    course = Course(ROOT)
    current = {
        compiled.signature
        for name in course.lessons
        for compiled in load_bundle(course, name, hidden=False).practice.values()
    }
    assert set((RELEASED / "signatures.txt").read_text().splitlines()) <= current


def test_a_stored_result_opens_whole():
    text = (RELEASED / "result-format-1.json").read_text(encoding="utf-8")
    result = Result.from_json(text)
    assert result.exercises["softmax"].findings[0].id == "softmax.sum-without-keepdims"
    assert dict(flattened(json.loads(text))).items() <= dict(flattened(json.loads(result.to_json()))).items()
