"""One value holds all that grading needs, and words are apart from cases."""

import json
import subprocess
import sys
import zipfile

import nbformat
import notebooks
import pytest
from courses import FIRST, NO_KEEPDIMS
from gradebooks import exported
from nbformat.v4 import new_markdown_cell

from autograder.build import cache, compilers
from autograder.build.bundles import load_bundle
from autograder.build.handout import released_notebook
from autograder.course.folder import PACKAGE, Course
from autograder.engine.execute.in_process import InProcessExecutor
from autograder.errors import KitError
from autograder.grading.grade import grade

ALONE = """
import json, pathlib, sys
sys.modules.update(dict.fromkeys(["torch", "nbgrader", "nbformat", "sqlalchemy", "pydantic", "autograder.course"]))
from autograder.engine.execute.executors import new_executor
from autograder.engine.model.bundle import Bundle
from autograder.grading.grade import grade
bundle = Bundle.from_json(json.loads(pathlib.Path("bundle.json").read_text()))
with new_executor(bundle.rules.limits) as executor:
    print(grade(bundle, {sys.argv[1]: pathlib.Path(sys.argv[1]).read_bytes()}, executor).to_json())
"""


@pytest.fixture(scope="module")
def first_graded(pristine, tmp_path_factory):
    course = pristine.copy_to(tmp_path_factory.mktemp("bundle") / "course")
    course.submit("bob", course.answered(softmax=NO_KEEPDIMS), filename="mine.ipynb")
    course.attnkit("grade", FIRST)
    return course


@pytest.fixture
def graded(first_graded, tmp_path):
    return first_graded.copy_to(tmp_path / "course")


def bundle_of(course):
    return load_bundle(Course(course.root), FIRST, hidden=True, released=released_notebook(Course(course.root), FIRST))


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_a_stored_bundle_grades_alike_without_the_course(first_graded, tmp_path):
    (tmp_path / "bundle.json").write_text(json.dumps(bundle_of(first_graded).to_json()))
    nbformat.write(first_graded.answered(softmax=NO_KEEPDIMS), tmp_path / "mine.ipynb")
    done = subprocess.run([sys.executable, "-c", ALONE, "mine.ipynb"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    alone, usual = json.loads(done.stdout), first_graded.result("bob")
    assert (alone["exercises"], alone["notes"]) == (usual["exercises"], usual["notes"])


def test_the_in_process_executor_gives_no_grade(first_graded):
    bundle = bundle_of(first_graded)
    with pytest.raises(KitError, match="practice only"):
        grade(bundle, {}, InProcessExecutor(bundle.rules.limits))


def test_mending_typos_starts_no_pytorch_and_runs_no_students_code(graded, monkeypatch):
    folder = graded.root / "solutions" / FIRST
    edit(folder / "text/en.toml", "the sum has lost its axis", "the total has lost its axis")
    edit(folder / "text/en.toml", "Other axes", "Further axes")
    edit(folder / f"{FIRST}.ipynb", "# Assignment 1", "# Homework 1")
    edit(folder / f"{FIRST}.ipynb", "# en: ", "# en: NB ")
    (graded.root / "locales/en").mkdir(parents=True)
    (graded.root / "locales/en/own.toml").write_text('note.renamed = "You called it {name}."')
    monkeypatch.setattr(compilers, "_compiler", lambda *_: pytest.fail("PyTorch was started"))
    graded.attnkit("release", FIRST)
    assert "0 graded, 1 unchanged" in graded.attnkit("grade", FIRST)
    reworded, page = graded.result("bob"), graded.report("bob").read_text()
    assert all(text in page for text in ("the total has lost its axis", "Further axes", "You called it mine.ipynb."))
    assert "# Homework 1" in (graded.root / "autograded/bob" / FIRST / f"{FIRST}.ipynb").read_text()
    graded.attnkit("grade", FIRST, "--force")
    assert graded.result("bob") == reworded


def test_the_cache_key_covers_what_an_exercise_is_made_from(course):
    covered = {path.relative_to(PACKAGE).as_posix() for path in cache.compiler_files()}
    script = (
        "import sys, autograder.build.compiler\nfor m in list(sys.modules.values()): print(vars(m).get('__file__'))"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    own = {file.removeprefix(f"{PACKAGE}/") for file in loaded if file.startswith(str(PACKAGE))}
    assert "build/declarations.py" in own and own <= covered
    paths = {cache.compiled_path(Course(course.root), FIRST, hidden=False)}
    for count, name in enumerate(["table.csv", "helpers/more.py", f"{FIRST}/exercises/_data.txt", f"{FIRST}/a.npy"], 2):
        (course.root / "solutions" / name).parent.mkdir(exist_ok=True)
        (course.root / "solutions" / name).write_text("1")
        paths.add(cache.compiled_path(Course(course.root), FIRST, hidden=False))
        assert len(paths) == count


def test_a_damaged_cache_is_rebuilt_and_logged(graded, tmp_path, monkeypatch):
    monkeypatch.setenv("ATTNKIT_LOG", str(tmp_path / "log"))
    before, path = graded.scores("bob"), cache.compiled_path(Course(graded.root), FIRST, hidden=True)
    edit(path, '"weight":3.0', '"weight":9.0')
    assert str(tmp_path / "log") in graded.attnkit("grade", FIRST, "--force")
    assert graded.scores("bob") == before and path.name in (tmp_path / "log").read_text()


def test_newer_formats_are_refused_and_left_alone(graded):
    path = graded.root / "autograded/bob" / FIRST / "result.json"
    edit(path, '{"format": 1', '{"format": 99')
    assert "upgrade the kit" in graded.attnkit("grade", FIRST, status=2)
    assert graded.result("bob")["format"] == 99
    edit(path, '{"format": 99', '{"format": 1')
    (graded.root / "submitted/bob" / FIRST / "submission.json").write_text('{"format": 99}')
    assert "submission.json has format 99" in graded.attnkit("export", FIRST, "--output", "x.csv", status=2)
    folder = graded.root / "assignments" / FIRST
    with zipfile.ZipFile(folder / f"checker_{FIRST}.zip", "w") as archive:
        archive.writestr("practice.json", '{"format": 99}')
    assert "newer Attention Kit" in graded.attnkit("check", folder / f"{FIRST}.ipynb", status=2)
    graded.set("format", 99)
    assert "upgrade the kit" in graded.attnkit("release", status=2)


FRENCH = {
    "locales/fr/labels.toml": '[label]\nfinding-at = "{name}, ligne {line} : {title}."\npassed = "réussi"',
    f"solutions/{FIRST}/text/fr.toml": """
        [softmax.mistakes.sum-without-keepdims]
        title = "la somme a perdu son axe"
        [notebook]
        Hello = "Bonjour"
    """,
}


def test_a_third_language_needs_files_and_tagged_cells_alone(graded):
    for name, text in FRENCH.items():
        (graded.root / name).parent.mkdir(parents=True, exist_ok=True)
        (graded.root / name).write_text(text)
    path = graded.root / "solutions" / FIRST / f"{FIRST}.ipynb"
    lesson = notebooks.read(path)
    lesson.cells.insert(2, new_markdown_cell("# Devoir 1", metadata={"tags": ["fr"]}))
    lesson.cells[
        -1
    ].source += '\n# en: A greeting\n# fr: Un salut\nprint(kit.text("Hello"), kit.label("Hello", "やあ"))'
    nbformat.write(lesson, path)
    graded.set("language", "fr")
    graded.attnkit("release", FIRST)
    sources = "\n".join(cell.source for cell in graded.released().cells)
    assert "# Devoir 1" in sources and "# Assignment 1" not in sources and "# Un salut" in sources
    assert "## 1." in sources and "YOUR CODE HERE" in sources and "の" not in sources and "greeting" not in sources
    said = "softmax, ligne 3 : la somme a perdu son axe. For a 3×3 table"
    printed = notebooks.printed(
        notebooks.run(graded.answered(softmax=NO_KEEPDIMS), graded.root / "assignments" / FIRST)
    )
    assert said in printed and "✓ causal_mask: réussi" in printed and "Bonjour Bonjour" in printed
    graded.attnkit("grade", FIRST)
    assert graded.result("bob")["exercises"]["softmax"]["findings"][0]["message"].startswith(said)
    assert 'lang="fr"' in graded.report("bob").read_text() and exported(graded)["bob"]["status"] == "graded"
