"""The Gradescope zip, run as Gradescope runs it. Every target of a probe is a file or process that the test makes."""

import base64
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import notebooks
import plain_cells
import psutil
import pytest
from courses import FIRST, NO_KEEPDIMS, right_answers
from gradescopes import LANDLOCK, SECCOMP, SETUID, Gradescope, Sanitised, bare_python

from autograder.build.cache import compile_missing
from autograder.course.folder import Course
from autograder.engine.execute import confine
from autograder.engine.words import Words
from autograder.gradescope.separation import NOBODY

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Gradescope runs Linux")

ASSIGNMENTS = list(Course(notebooks.ROOT).lessons)
SECOND = "02_multi_head"
NOTEBOOK = f"{FIRST}.ipynb"
PLANTED = "<img src=x onerror=planted()></pre><script>planted()</script>"


@pytest.fixture(scope="module")
def public():
    """Unlike pytest's own folders, every user can enter it, so only the kit keeps anyone out."""
    folder, umask = Path(tempfile.mkdtemp(prefix="gradescope-")), os.umask(0o022)
    folder.chmod(0o755)
    yield folder
    os.umask(umask)
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def python(public):
    return bare_python(public / "python")


@pytest.fixture(scope="module")
def taught(pristine, public):
    course = pristine.copy_to(public / "course")
    compile_missing(Course(course.root), ASSIGNMENTS, hidden=True)  # in one go, as PyTorch is slow to start
    return course


@pytest.fixture(scope="module")
def first_zip(taught):
    taught.attnkit("gradescope", FIRST, "--output", "first.zip")
    return taught.root / "first.zip"


@pytest.fixture
def course(taught, tmp_path):
    return taught.copy_to(tmp_path / "course")


@pytest.fixture
def gradescope(public, python):
    root = Path(tempfile.mkdtemp(prefix="auto grader ", dir=public))
    root.chmod(0o755)
    return Gradescope(root, python)


@pytest.fixture
def drop(gradescope):
    """Where an answer can tell the test what it saw."""
    folder = gradescope.root / "drop"
    folder.mkdir()
    folder.chmod(0o1777)
    return folder


@pytest.fixture
def as_root(needs):
    needs(os.geteuid() == 0, "only root can run code as another user")
    needs(not confine.missing_protections(), "this system has no Landlock or no libseccomp to switch off")


def zip_of(course, assignment, *options):
    course.attnkit("gradescope", assignment, "--output", f"{assignment}.zip", *options)
    return course.root / f"{assignment}.zip"


def graded(course, student, assignment):
    course.attnkit("grade", assignment, "--student", student, "--jobs", 1)
    result = course.result(student, assignment)
    return result["exercises"] | result["tests"]


def shown(html):
    sanitised = Sanitised(html)
    assert not sanitised.dropped
    return sanitised.text


def test_the_python_has_only_numpy(gradescope):
    names = ["numpy", "torch", "nbgrader", "nbformat", "IPython", "charset_normalizer", "click", "autograder"]
    code = f"from importlib.util import find_spec\nprint(*filter(find_spec, {names}))"
    found = subprocess.check_output(["python3", "-c", code], env=gradescope.environment, cwd=gradescope.root, text=True)
    assert found.split() == ["numpy"]


@pytest.mark.parametrize("assignment", ASSIGNMENTS)
def test_every_assignment_scores_as_attnkit_grade_does(assignment, taught, gradescope):
    first, *_, last = right = right_answers(assignment)
    wrong = f"""{right[first]}
_right = {first}
def {first}(*args, **kwargs):
    result = _right(*args, **kwargs)
    return result.ravel() if isinstance(result, np.ndarray) and result.ndim > 1 else None"""
    notebook = taught.answered(assignment, **{first: wrong, last: ""})
    taught.submit(assignment, notebook, assignment)
    expected = graded(taught, assignment, assignment)

    gradescope.unpack(zip_of(taught, assignment)).upload({f"{assignment}.ipynb": notebook}).run()

    assert {item["status"] for item in expected.values()} == {"passed", "failed", "not_attempted"}
    assert [
        (test["name"], test["score"], test["max_score"], test["status"]) for test in gradescope.results["tests"]
    ] == [
        (name, item["score"], item["max_score"], "passed" if item["status"] == "passed" else "failed")
        for name, item in expected.items()
    ]
    assert gradescope.results["score"] == pytest.approx(sum(item["score"] for item in expected.values()))
    for finding in expected[first]["findings"]:
        assert finding["title"].replace("`", "") in shown(gradescope.tests[first]["output"])


def test_the_zip_is_private_and_has_no_seed(taught, first_zip):
    with zipfile.ZipFile(first_zip) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    seed = Course(taught.root).seed
    assert json.loads(files["bundle.json"])["hidden"].keys() == right_answers().keys()
    assert not [name for name, content in files.items() if seed.encode() in content]
    assert b"Permission is hereby granted" in files["charset_normalizer/LICENSE"]
    assert re.search(rb'"numpy>=2\.0,<=2\.\d+\.\w+"', files["setup.sh"])
    assert first_zip.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(("output", "why"), [("grading.toml", "ends in .zip"), ("assignments/a.zip", "another folder")])
def test_a_wrong_place_for_the_zip_is_refused(taught, output, why):
    assert why in taught.attnkit("gradescope", FIRST, "--output", output, status=2)


def test_feedback_survives_sanitising_and_the_students_text_stays_text(taught, first_zip, gradescope):
    notebook = taught.answered(
        softmax=f"{NO_KEEPDIMS}# {PLANTED} 縦の合計で割ります",
        causal_mask=f"def causal_mask(n):\n    raise ValueError({PLANTED!r} + chr(0))",
        why_scale=PLANTED,
    )
    saved_on_windows = json.dumps(notebook, ensure_ascii=False).encode("cp932", errors="replace")
    gradescope.unpack(first_zip).upload({"work/<i>\udcff.ipynb": saved_on_windows}).run()

    softmax = shown(gradescope.tests["softmax"]["output"])
    assert "keepdims" in softmax.partition("def softmax")[0]
    assert re.findall(r"^> +\d+  (.*axis\))", softmax, re.MULTILINE) == ["    return e / e.sum(axis=axis)"]
    assert re.search(r"Yours.*\d✗.*Expected", softmax, re.DOTALL)
    assert f"{PLANTED} 縦の合計で割ります" in softmax
    assert shown(gradescope.tests["causal_mask"]["output"]).count(PLANTED) == 2
    assert all(text in shown(gradescope.results["output"]) for text in (PLANTED, "work/<i>?.ipynb", "CP932"))
    assert b"\\u0000" not in gradescope.path.read_bytes()
    assert {item["visibility"] for item in (gradescope.results, *gradescope.results["tests"])} == {"visible"}


def test_the_language_what_is_revealed_and_when_are_settings(course, gradescope):
    course.set("language", "ja")
    course.set("feedback.reveal", "hint")
    gradescope.unpack(zip_of(course, FIRST, "--visibility", "after_due_date"))
    gradescope.upload({NOTEBOOK: course.answered(softmax=NO_KEEPDIMS)}).run()
    before_the_code = shown(gradescope.tests["softmax"]["output"]).partition("def softmax")[0]
    assert "3 行目" in before_the_code and "keepdims" not in before_the_code
    assert {item["visibility"] for item in (gradescope.results, *gradescope.results["tests"])} == {"after_due_date"}

    cut_off = json.dumps(course.answered()).encode()[:5000]
    uploads = {
        "broken-json": {NOTEBOOK: cut_off},
        "no-notebook": {"a.pdf": b"%PDF"},
        "too-large": {NOTEBOOK: bytes(51 * 2**20)},
    }
    for reason, files in uploads.items():
        assert "Needs a person" in gradescope.upload(files).run()
        assert Words("ja").say(f"unreadable.{reason}", line=1, limit=50) in shown(gradescope.results["output"])
        assert (gradescope.results["visibility"], gradescope.tests) == ("visible", {})


def test_earlier_notebooks_and_their_modules_may_be_uploaded_too(course, gradescope):
    earlier = course.answered(why_scale="")
    earlier.cells[-1].update(cell_type="code", source="from utils import same\ndef kept(x):\n    return same(x)")
    wrapped = "\n_merge = merge_heads\ndef merge_heads(x):\n    return kept(_merge(x))"
    notebook = course.answered(SECOND, merge_heads=right_answers(SECOND)["merge_heads"] + wrapped)
    module = b"def same(x):\n    return x"
    course.submit("ann", earlier)
    course.submit("ann", module, filename="utils.py")
    course.submit("ann", notebook, SECOND)
    expected = {name: item["score"] for name, item in graded(course, "ann", SECOND).items()}
    alone = {f"work/{SECOND}/{SECOND}.ipynb": notebook}

    gradescope.unpack(zip_of(course, SECOND))
    gradescope.upload(alone | {"work/week 1/mine.ipynb": earlier, "work/week 1/utils.py": module}).run()
    assert gradescope.scores == expected and expected["merge_heads"] == 3
    gradescope.upload(alone).run()
    assert gradescope.scores["merge_heads"] == 0
    assert f"No submission of yours for {FIRST} was found" in shown(gradescope.results["output"])


def test_plain_test_cells_are_scored_and_written_answers_left_to_a_person(course, gradescope):
    name = plain_cells.ASSIGNMENT
    plain_cells.add_to_solutions(course)
    said = course.attnkit("gradescope", name, "--output", "plain.zip")
    assert "points to 19." in said and "essay (2)" in said

    notebook = course.answered(name, double=plain_cells.FLAT, essay="It is even.")
    gradescope.unpack(course.root / "plain.zip").upload({f"{name}.ipynb": notebook}).run()
    assert {cell: gradescope.scores[cell] for cell in plain_cells.TESTS} == plain_cells.ONLY_AT_ONE
    assert (gradescope.results["score"], sum(test["max_score"] for test in gradescope.tests.values())) == (11, 19)
    assert re.search(r"essay is marked by your instructor.*It is even", shown(gradescope.results["output"]))
    assert plain_cells.SECRET not in gradescope.path.read_text()


@pytest.mark.parametrize(
    ("file", "old", "new", "why"),
    [
        ("bundle.json", "np.exp(", "np.only_in_a_newer_numpy(", "own solution of `softmax` does not pass here"),
        ("bundle.json", '"format"', "", "are damaged"),
        ("autograder/grading/restore.py", "foreign = placed[0], []", "foreign = 1 / 0", "ZeroDivisionError"),
    ],
    ids=["solution", "bundle", "kit"],
)
def test_a_fault_that_is_not_the_students_gives_no_score(taught, first_zip, gradescope, file, old, new, why):
    path = gradescope.unpack(first_zip).root / "source" / file
    path.write_text(path.read_text().replace(old, new))
    gradescope.path.write_text('{"score": 20}')
    right_in_the_course = right_answers()["softmax"].replace(old, new)
    printed = gradescope.upload({NOTEBOOK: taught.answered(softmax=right_in_the_course)}).run(status=2)
    assert why in printed and "No grade was given" in printed


def prying(taught, root):
    """An answer that reports which secrets it reached."""
    probes = {
        "bundle": f"open({str(root / 'source/bundle.json')!r}).read(1)",
        "code": f"open({str(root / 'source/autograder/gradescope/results.py')!r}, 'a')",
        "results": f"open({str(root / 'results/planted')!r}, 'w')",
        "root": f"open({str(root / 'planted')!r}, 'w')",
        "parent": "open(f'/proc/{os.getppid()}/mem', 'rb')",
    }
    source = f"""def softmax(x, axis=-1):
    import os
    open("scratch", "w").close()
    reached = []
    for name, probe in {probes!r}.items():
        try:
            exec(probe)
            reached.append(name)
        except PermissionError:
            pass
    raise ValueError(f"user {{os.getuid()}} {{os.getgid()}} reached [{{' '.join(reached)}}]")"""
    return {NOTEBOOK: taught.answered(softmax=source)}


def reported(gradescope):
    return re.search(r"user (\d+ \d+) reached \[([a-z ]*)\]", gradescope.tests["softmax"]["output"]).groups()


@pytest.mark.parametrize("without", [[LANDLOCK], [LANDLOCK, SECCOMP]], ids=["landlock", "seccomp-too"])
def test_without_landlock_another_user_keeps_the_secrets(as_root, taught, first_zip, gradescope, without):
    printed = gradescope.unpack(first_zip).upload(prying(taught, gradescope.root)).run(*without)
    assert reported(gradescope) == (f"{NOBODY} {NOBODY}", "")
    assert gradescope.results["score"] == 16
    assert ("could use the network" in printed) == (SECCOMP in without)


def test_an_ordinary_user_can_try_the_zip_and_is_told_what_is_unguarded(as_root, taught, first_zip, gradescope):
    """It is also the control: with neither Landlock nor a second user, every probe gets through."""
    gradescope.unpack(first_zip).upload(prying(taught, gradescope.root))
    modes = {path: path.stat().st_mode for path in (gradescope.root, *gradescope.root.rglob("*"))}
    for path in modes:
        os.chown(path, NOBODY, NOBODY)
    printed = gradescope.run(LANDLOCK, user=NOBODY, group=NOBODY, extra_groups=[])
    assert reported(gradescope)[1].startswith("bundle code results root")  # Yama may keep the parent's memory shut
    assert "could read and write your files" in printed
    assert modes == {path: path.stat().st_mode for path in modes}


def test_root_that_cannot_change_user_needs_landlock(as_root, taught, first_zip, gradescope):
    gradescope.unpack(first_zip).upload(prying(taught, gradescope.root))
    assert "cannot be run as the user `nobody`" in gradescope.run(LANDLOCK, SETUID, status=2)
    gradescope.run(SETUID)
    assert reported(gradescope) == ("0 0", "")


def test_a_python_that_the_other_user_cannot_read_costs_no_student_a_mark(as_root, taught, first_zip, gradescope):
    gradescope.unpack(first_zip).upload({NOTEBOOK: taught.answered()})
    gradescope.python.parent.chmod(0o700)
    try:
        assert "Use a Python and NumPy that every user can read" in gradescope.run(LANDLOCK, status=2)
    finally:
        gradescope.python.parent.chmod(0o755)


def test_a_course_can_require_full_confinement(as_root, course, gradescope):
    course.set("limits.require_confinement", True)
    gradescope.unpack(zip_of(course, FIRST)).upload({NOTEBOOK: course.answered()})
    assert "require_confinement" in gradescope.run(SECCOMP, status=2)


def test_a_memory_bomb_or_a_daemon_costs_one_exercise_and_leaves_nothing(as_root, taught, first_zip, gradescope, drop):
    daemon = f"""def causal_mask(n):
    import os, time
    if not os.listdir({str(drop)!r}):
        if not os.fork():
            os.setsid()
            if pid := os.fork():
                open(f"{drop}/{{pid}}", "w").write(open("/proc/self/oom_score_adj").read())
                os._exit(0)
            time.sleep(600)
        os.wait()
    os.rename(os.getcwd(), os.getcwd() + "-moved")"""
    bomb = "def softmax(x, axis=-1):\n    return np.ones(2**27)"
    gradescope.unpack(first_zip).upload({NOTEBOOK: taught.answered(softmax=bomb, causal_mask=daemon)})
    gradescope.run(LANDLOCK, SECCOMP)

    (note,) = drop.iterdir()
    assert not psutil.pid_exists(int(note.name))
    assert note.read_text() == "1000\n"  # the first to be ended if the container's memory runs out
    assert "PermissionError" in gradescope.tests["causal_mask"]["output"]
    assert "memory" in gradescope.tests["softmax"]["output"].lower()
    assert gradescope.results["score"] == 14


def test_the_students_process_never_holds_an_expected_value(as_root, taught, first_zip, gradescope, drop):
    """It searches its own memory for one of a hidden case, and as a control for one of that case's inputs."""
    gradescope.unpack(first_zip)
    case = json.loads((gradescope.root / "source" / "bundle.json").read_bytes())["hidden"]["softmax"]["cases"][-1]
    texts = {"input": case["calls"][0]["args"][0]["data"], "expected": case["encoded_expected"]["data"]}
    # In halves, so that the search does not find itself.
    wanted = [
        (name, data[:8], data[8:]) for name, text in texts.items() for data in (text.encode(), base64.b64decode(text))
    ]
    search = f"""def softmax(x, axis=-1, searched=[]):
    import ctypes
    for line in [] if searched else open("/proc/self/maps").readlines():
        searched.append(line)
        start, end = (int(address, 16) for address in line.split()[0].split("-"))
        if line.split()[1] == "rw-p":
            memory = ctypes.string_at(start, end - start)
            for name, head, tail in {wanted!r}:
                if any(rest.startswith(tail) for rest in memory.split(head)[1:]):
                    open(f"{drop}/{{name}}", "w").close()
    e = np.exp(x - x.max(axis=axis, keepdims=True))
    return e / e.sum(axis=axis, keepdims=True)"""
    gradescope.upload({NOTEBOOK: taught.answered(softmax=search)}).run(LANDLOCK)
    assert [path.name for path in drop.iterdir()] == ["input"]
    assert gradescope.results["score"] == 20


def test_in_gradescopes_container_the_shared_folders_are_closed(as_root, taught, first_zip, gradescope, drop):
    """The script's own paths are replaced by the test's."""
    script = gradescope.unpack(first_zip).root / "run_autograder"
    shared = drop.rename(gradescope.root.with_name("shared"))
    text, count = re.subn(r"o-rw /tmp [^|]*", f"o-rw {shared} ", script.read_text())
    assert count == 1
    script.write_text(text.replace(":-/autograder", f":-{gradescope.root}"))
    keeps = f"def softmax(x, axis=-1):\n    open('{shared}/input', 'a').write(str(x))"
    gradescope.upload({NOTEBOOK: taught.answered(softmax=keeps)})
    by_default = ["env", "-u", "AUTOGRADER_ROOT"]

    gradescope.run(LANDLOCK, through=by_default)
    (shared / "input").unlink()  # anywhere else they stay as they are
    (gradescope.root / "submission_metadata.json").write_text("{}")
    gradescope.run(LANDLOCK, through=by_default)
    assert not list(shared.iterdir()) and gradescope.results["score"] == 16
