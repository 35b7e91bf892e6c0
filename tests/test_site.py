"""`attnkit site`: the built site in Chromium, the engine in Pyodide, and what the command refuses."""

import json
import shutil
import sys
import tomllib
from importlib.util import find_spec

import pytest
from browsing import PHONE
from courses import FIRST, NO_KEEPDIMS, attnkit, right_answers
from in_pyodide import PYODIDE, verdicts, verdicts_in_pyodide
from notebooks import ROOT
from site_visits import OpenNotebook, visit

from autograder.build.bundles import load_bundle
from autograder.build.verify import leaks
from autograder.course.folder import Course

SECOND = "02_multi_head"
SETUP, ANSWER, CHECK = "import start", "def softmax", 'kit.check("softmax")'
ENDLESS = "def softmax(x, axis=-1):\n    while True:\n        x = x + 0"
MENDED = NO_KEEPDIMS.replace("sum(axis=axis)", "sum(axis=axis, keepdims=True)")


@pytest.fixture
def jupyterlite(needs):
    needs(find_spec("jupyterlite_pyodide_kernel"), "JupyterLite is not installed")


@pytest.fixture
def pyodide(needs):
    needs((PYODIDE / "fetched").exists(), "There is no Pyodide. Run `make pyodide`")
    return PYODIDE


def teach_only(course, *names):
    for name in Course(course.root).lessons.keys() - set(names):
        course.set(f"assignments.{name}.drop", True)
    course.attnkit("release")


def files_of(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_student_works_in_the_browser(jupyterlite, pyodide, browser, course, tmp_path):
    site = tmp_path / "www/teaching/attention"
    teach_only(course, FIRST, SECOND)
    assert "no pictures" in course.attnkit("site", site, "--pyodide", pyodide)
    with visit(browser, tmp_path / "www") as (page, outside):
        page.goto("/teaching/attention/")
        assert "Your work is kept in this browser" in page.inner_text("main")
        page.get_by_role("link", name="Assignment 1").click()
        notebook = OpenNotebook(page)
        notebook.run(SETUP)

        def check(source):
            notebook.type_over(ANSWER, source)
            notebook.run(ANSWER)
            return notebook.run(CHECK)

        report = check(NO_KEEPDIMS)
        assert "softmax, line 3: the sum has lost its axis" in report.inner_text()
        assert report.locator(".ak-marked").inner_text().strip() == "return e / e.sum(axis=axis)"
        assert "Hint 2 of 3" not in report.inner_text()
        report.get_by_text("Hint 1 of 3").click()
        assert "Hint 2 of 3" in report.inner_text()
        assert "the function was stopped after 5 seconds" in check(ENDLESS).inner_text()
        assert "softmax: passed" in check(MENDED).inner_text()
        notebook.wait_until_kept("sum(axis=axis, keepdims=True)")

        # Meanwhile the instructor drops an exercise, which changes both the notebook and its checker.
        course.set(f"assignments.{FIRST}.drop", ["self_attention"])
        course.attnkit("release", FIRST)
        course.attnkit("site", site, "--pyodide", pyodide)
        page.reload()
        notebook = OpenNotebook(page)
        notebook.run(SETUP)
        assert "sum(axis=axis, keepdims=True)" in notebook.cell(ANSWER).inner_text()
        assert "01_self_attention.ipynb, 1 of 5 pass" in notebook.run("kit.progress()").inner_text()

        notebook.type_over("def causal_mask", "def causal_mask(n):\n    return np.tri(n, dtype=bool)")
        with page.expect_download() as download:
            page.get_by_role("button", name="Download").click()
        course.submit("ada", download.value.path().read_bytes(), filename=download.value.suggested_filename)

        page.goto("/teaching/attention/")
        page.get_by_role("link", name="Assignment 2").click()
        notebook = OpenNotebook(page)
        assert f"Loaded your answers from {FIRST}" in notebook.run(SETUP).inner_text()
        assert "this site has no matplotlib" in notebook.run('kit.ready("softmax")').inner_text()
        assert outside == []
    course.attnkit("grade", FIRST)
    assert {name: score for name, score in course.scores("ada").items() if score} == {"softmax": 4, "causal_mask": 2}
    assert list(leaks(Course(course.root), SECOND, files_of(site / "jupyter/files"))) == []
    seed = Course(course.root).seed.encode()
    assert [path for path, content in files_of(site).items() if seed in content] == []


def test_the_repository_gives_a_site_in_japanese(jupyterlite, browser, tmp_path):
    site, repository = tmp_path / "public", Course(ROOT)
    (site / ".git").mkdir(parents=True)
    (site / "CNAME").write_text("course.example")
    attnkit("site", site, "--lang", "ja", cwd=ROOT)
    assert (site / ".git").is_dir() and (site / "CNAME").is_file()
    for name in repository.lessons:
        files = files_of(site / "jupyter/files" / name)
        assert sorted(map(str, files)) == [f"{name}.ja.ipynb", f"checker_{name}.zip"]
        assert list(leaks(repository, name, files)) == []
    with visit(browser, tmp_path) as (page, outside):
        page.set_viewport_size(PHONE)
        page.goto("/public/")
        assert "このブラウザの中にだけ保存されます" in page.inner_text("main")
        assert page.evaluate("document.documentElement.scrollWidth <= window.innerWidth")
        links = [link.get_attribute("href") for link in page.locator("#assignments a").all()]
        assert [link.partition("path=")[2] for link in links] == [
            f"{name}/{name}.ja.ipynb" for name in repository.lessons
        ]
        assert outside == []
        with page.context.expect_event("request", lambda request: request.url.endswith("/pyodide.mjs")) as asked:
            page.get_by_role("link", name="課題 1:").click()
        assert asked.value.url in outside, "by default, Pyodide comes from its own distribution"


def test_pyodide_gives_the_verdicts_of_this_python(pyodide, needs, tmp_path):
    """Its integers and addresses have 32 bits, and it has no processes or timers."""
    needs(shutil.which("node"), "Node.js is not installed")
    labelled = tomllib.loads((ROOT / "benchmarks/answers/basic.toml").read_text(encoding="utf-8"))["answer"]
    wrong = {item["exercise"]: item["code"] for item in labelled if item["verdict"] == "wrong"}
    runaways = [
        "def softmax(x, axis=-1):\n    return np.apply_along_axis(softmax, axis, x)",
        "def softmax(x, axis=-1):\n    rows = []\n    while True:\n        rows.append(np.ones(10**5))",
    ]
    first = [(name, [wrong[name]]) for name in right_answers() if name in wrong]
    first += [("softmax", [source]) for source in runaways]
    # Right answers whose checks use indices, random numbers and a measure of memory.
    right = {"00_numpy": "track_in_time_order", "08_gpt": "blockwise_attention", "10_language_model": "sample_batch"}
    answers = {FIRST: first} | {name: [(item, [right_answers(name)[item]])] for name, item in right.items()}
    jobs = [(load_bundle(Course(ROOT), name, hidden=False).to_json(), own) for name, own in answers.items()]
    found = verdicts_in_pyodide(jobs, tmp_path)
    assert [status for _, status, _ in found] == ["failed"] * len(first) + ["passed"] * len(right)
    growing = len(first) - 1  # a process that is out of memory cannot name the line
    assert found[growing][2][0] == ["softmax.stopped.memory", [3]]
    found[growing][2][0][1] = []
    assert found == verdicts(jobs)


@pytest.mark.parametrize(
    ("folder", "cause"),
    [
        ("grading.toml", "is a file"),
        ("../mine", "holds other files, such as index.html"),
        *((folder, "is for the course's own files") for folder in (".", "..", "assignments", "solutions/site")),
    ],
)
def test_a_folder_that_is_in_use_is_left_alone(jupyterlite, course, folder, cause):
    (course.root.parent / "mine").mkdir()
    (course.root.parent / "mine/index.html").write_text("My home page")
    before = files_of(course.root.parent)
    output = course.attnkit("site", folder, status=2)
    assert cause in output and "Give the site a new" in output
    assert files_of(course.root.parent) == before


def test_a_faulty_pyodide_is_explained(jupyterlite, pyodide, course, tmp_path):
    copy = tmp_path / "pyodide"

    def refusal():
        output = course.attnkit("site", "public", "--pyodide", copy, status=2)
        assert "Unpack the full release" in output and not (course.root / "public").exists()
        return output

    assert "is not a folder with Pyodide" in refusal()
    shutil.copytree(pyodide, copy, ignore=shutil.ignore_patterns("numpy-*"))
    assert "no wheel for this Pyodide of numpy" in refusal()
    lock = json.loads((copy / "pyodide-lock.json").read_text())
    lock["info"]["python"] = "3.12.1"
    (copy / "pyodide-lock.json").write_text(json.dumps(lock))
    assert "has Python 3.12.1" in refusal()
    (copy / "pyodide-lock.json").write_text("{")
    assert "is damaged" in refusal()


def test_a_missing_extra_is_named(pristine, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "jupyterlite_core", None)
    assert ".[site]" in pristine.attnkit("site", tmp_path / "public", status=2)


def test_no_site_is_built_from_a_stale_release_or_with_a_secret(jupyterlite, course):
    (course.root / "solutions/00_numpy/notes.txt").write_text(Course(course.root).seed)
    assert "notes.txt is missing or out of date. Run `attnkit release`" in course.attnkit("site", "public", status=2)
    course.attnkit("release", "00_numpy")
    assert "notes.txt holds the seed" in course.attnkit("site", "public", status=2)
    assert not (course.root / "public").exists()
