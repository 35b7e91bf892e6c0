"""The walk-through of docs/exercises.md, followed to the letter."""

import json
import re
import shlex

import nbformat
import notebooks
import pytest
from courses import FIRST, right_answers
from gradebooks import exported, full_marks, grade, mark, totals

GUIDE = (notebooks.ROOT / "docs" / "exercises.md").read_text()
BLOCKS = re.findall(r"```\w+\n(.*?)```", GUIDE, re.DOTALL)
NEW, REFERENCE, DECLARATION, WORDS, RELEASE = BLOCKS
OWN = "12_modern"
RIGHT = """def rms_norm(x, gamma, eps=1e-6):
    scale = (x * x).mean(axis=-1, keepdims=True)
    return x / np.sqrt(scale + eps) * gamma
"""
ANSWERS = {
    "right": RIGHT,
    "eps": RIGHT.replace("(scale + eps)", "(scale)").replace("np.sqrt(scale)", "(np.sqrt(scale) + eps)"),
    "keepdims": RIGHT.replace(", keepdims=True", ""),
    "several": """def rms_norm(x, gamma, eps=1e-6):
    *_, rows, width = x.shape
    scale = (x * x).mean(axis=1, keepdims=True)
    return np.round(x / np.sqrt(scale + eps), 2)
""",
}


def run(course, block, assignment):
    return "".join(course.attnkit(*shlex.split(line.replace(OWN, assignment))[1:]) for line in block.splitlines())


def write_exercise(course, assignment):
    path = course.root / "solutions" / assignment / f"{assignment}.ipynb"
    notebook = notebooks.read(path)
    notebooks.cell(notebook, "rms_norm").source = REFERENCE
    nbformat.write(notebook, path)
    (path.parent / "exercises" / "rms_norm.py").write_text(DECLARATION)
    words = path.parent / "text" / "en.toml"
    words.parent.mkdir(exist_ok=True)
    with words.open("a") as file:
        file.write(WORDS)


def answered(course, assignment, answers):
    notebook = course.released(assignment)
    for name, source in answers.items():
        notebooks.cell(notebook, name).source = source
    return notebook


@pytest.fixture(scope="module")
def taught(pristine, tmp_path_factory):
    course = pristine.copy_to(tmp_path_factory.mktemp("own") / "course")
    run(course, NEW, OWN)
    write_exercise(course, OWN)
    course.attnkit("new", OWN, "untouched")
    course.verdict = run(course, RELEASE, OWN)
    for student, source in ANSWERS.items():
        course.submit(student, answered(course, OWN, {"rms_norm": source}), OWN)
    course.attnkit("grade", OWN, "--jobs", 1)
    return course


def first_finding(result):
    return result["exercises"]["rms_norm"]["findings"][0]


def test_the_walk_through_is_short():
    assert sum(len(block.splitlines()) for block in BLOCKS) < 40


def test_it_passes_verify_and_so_does_a_scaffold_as_it_is(taught):
    assert f"✓ {OWN}: 2 exercises, 2 forms" in taught.verdict


def test_it_is_graded_on_hidden_cases(taught):
    assert taught.scores("right", OWN) == {"rms_norm": 3, "untouched": 0}
    assert all(taught.scores(student, OWN)["rms_norm"] < 3 for student in ("eps", "keepdims"))
    assert "mean_square" not in json.dumps(taught.released(OWN))
    assert sorted(path.suffix for path in (taught.root / "assignments" / OWN).iterdir()) == [".ipynb", ".zip"]


def test_the_declared_mistake_is_named_in_both_reports(taught):
    finding = first_finding(taught.result("eps", OWN))
    assert (finding["id"], finding["line"]) == ("rms_norm.eps-outside-root", 3)
    taught.attnkit("report", OWN)
    for page in (taught.report("eps", OWN), taught.root / "reports" / f"{OWN}.html"):
        assert "is added after the square root" in page.read_text()


def test_repair_search_finds_a_mistake_that_was_not_declared(taught):
    finding = first_finding(taught.result("keepdims", OWN))
    assert (finding["kind"], finding["line"]) == ("cause", 2) and "keepdims" in finding["message"]


def test_the_probes_need_no_declaration(taught):
    findings = taught.result("several", OWN)["exercises"]["rms_norm"]["findings"]
    assert [(finding["id"], finding["lines"]) for finding in findings] == [
        ("rms_norm.edit.axis", [3]),
        ("rms_norm.edit.rounding", [4]),
        ("rms_norm.edit.missing-term", [4]),
    ]


def test_a_student_can_check_it_outside_the_course(taught, tmp_path):
    checker = taught.root / "assignments" / OWN / f"checker_{OWN}.zip"
    (tmp_path / checker.name).write_bytes(checker.read_bytes())
    nbformat.write(answered(taught, OWN, {"rms_norm": ANSWERS["eps"]}), tmp_path / f"{OWN}.ipynb")
    told = taught.attnkit("check", tmp_path / f"{OWN}.ipynb", "--json", status=1)
    assert first_finding(json.loads(told))["id"] == "rms_norm.eps-outside-root"


def test_the_new_notebook_runs_and_checks(taught):
    notebook = answered(taught, OWN, {"rms_norm": ANSWERS["eps"]})
    assert "is added after the square root" in notebooks.printed(
        notebooks.run(notebook, taught.root / "assignments" / OWN)
    )


def test_an_exercise_joins_a_built_in_assignment_mid_term(course):
    course.submit("early", course.answered())
    grade(course, "nbgrader")
    mark(course, "early", "test_softmax", 1)
    before = totals(course)["early"]
    run(course, NEW, FIRST)
    write_exercise(course, FIRST)
    course.attnkit("release", FIRST)
    labels = [cell.metadata.get("nbgrader", {}).get("grade_id") for cell in course.released().cells]
    assert labels.index("test_self_attention") < labels.index("rms_norm") < labels.index("why_scale")
    for student, source in ANSWERS.items():
        course.submit(student, answered(course, FIRST, right_answers() | {"rms_norm": source}))
    grade(course, "nbgrader")
    assert (totals(course)["early"], totals(course)["right"]) == (before, full_marks(course))
    assert exported(course)["early"]["rms_norm"] == "0"
    assert "is added after the square root" in course.report("eps").read_text()
    assert first_finding(course.result("keepdims"))["line"] == 2
    told = course.attnkit("check", course.root / "submitted" / "eps" / FIRST / f"{FIRST}.ipynb", status=1)
    assert "is added after the square root" in told
