"""The student's loop: in a notebook with nothing but NumPy, matplotlib and Jupyter, and in a terminal."""

import json
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from importlib import metadata
from pathlib import Path

import nbformat
import notebooks
import pytest
from courses import FIRST, NO_KEEPDIMS, attnkit, right_answers
from nbformat.v4 import new_code_cell
from packaging.requirements import Requirement

SECOND = "02_multi_head"


@pytest.fixture(scope="module")
def bare_python(tmp_path_factory):
    """A new environment into which only these three, and what they require, are linked."""
    root = tmp_path_factory.mktemp("bare")
    venv.create(root, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", vars={"base": root}))
    wanted = ["numpy", "matplotlib", "ipykernel"]
    for name in wanted:
        distribution = metadata.distribution(name)
        required = map(Requirement, distribution.requires or [])
        wanted += [
            r.name for r in required if r.name not in wanted and (not r.marker or r.marker.evaluate({"extra": ""}))
        ]
        for top in {file.parts[0] for file in distribution.files} - {"..", "__pycache__"}:
            if not (packages / top).exists():
                (packages / top).symlink_to(distribution.locate_file(top))
    return root / "bin/python"


@pytest.fixture
def run_bare(bare_python, tmp_path, monkeypatch):
    kernel = tmp_path / "jupyter/kernels/bare"
    kernel.mkdir(parents=True)
    argv = [str(bare_python), "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    (kernel / "kernel.json").write_text(json.dumps({"argv": argv, "display_name": "bare", "language": "python"}))
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))
    return lambda notebook, folder, **options: notebooks.run(notebook, folder, kernel_name="bare", **options)


@pytest.fixture
def home(pristine, tmp_path):
    """A student's folder with the first two assignments."""
    for name in (FIRST, SECOND):
        shutil.copytree(pristine.root / "assignments" / name, tmp_path / "home" / name)
    return tmp_path / "home"


def shown(notebook, label, kind="text/plain"):
    return "".join(output.get("data", {}).get(kind, "") for output in notebooks.cell(notebook, label).outputs)


def test_keepdims_is_named_without_the_kit_torch_or_nbgrader(pristine, home, run_bare):
    notebook = pristine.answered(softmax=NO_KEEPDIMS)
    absent = "from importlib.util import find_spec\n"
    absent += "assert not any(map(find_spec, ['autograder', 'torch', 'nbgrader', 'jinja2']))"
    notebook.cells.insert(0, new_code_cell(absent))
    run_bare(notebook, home / FIRST)
    assert "softmax, line 3: the sum has lost its axis (`keepdims`)" in shown(notebook, "test_softmax")
    rich = shown(notebook, "test_softmax", "text/html")
    assert 'class="ak-line ak-marked" data-n="3"' in rich and "ak-heat" in rich and "Hint 3 of 3" in rich
    assert "✓ causal_mask" in shown(notebook, "test_causal_mask")
    assert "this builds on `softmax`, which does not pass yet" in shown(notebook, "test_attention")
    assert "3 of 6 exercises pass the practice cases. Next: `softmax`." in notebooks.printed(notebook)


def test_the_check_follows_the_latest_version_and_survives_a_runaway(pristine, home, run_bare):
    versions = [
        NO_KEEPDIMS,
        "def softmax(x, axis=-1):\n    import os\n    os._exit(0)",
        right_answers()["softmax"],
        "def softmax(x：):",
    ]
    notebook = pristine.released()
    checks = [new_code_cell('kit.check("softmax")') for _ in versions]
    notebook.cells = [notebooks.cell(notebook, "setup")]
    for source, check in zip(versions, checks, strict=True):
        notebook.cells += [new_code_cell(source), check]
    run_bare(notebook, home / FIRST, allow_errors=True)
    texts = [check.outputs[0].data["text/plain"] for check in checks]
    for text, expected in zip(texts, ["keepdims", "ended the Python process", "✓ softmax", "full-width"], strict=True):
        assert expected in text


def test_a_later_notebook_uses_the_students_own_earlier_answers(pristine, home, run_bare):
    text = notebooks.printed(run_bare(pristine.answered(SECOND), home / SECOND))
    assert "from 01_self_attention, and your answers were not found" in text
    assert "this builds on" in text and "5 of 6 exercises pass" in text

    chatty = right_answers()["attention"].replace("mask=None)", "mask=None, verbose=False)")
    nbformat.write(pristine.answered(attention=chatty), home / FIRST / f"{FIRST}.ipynb")
    text = notebooks.printed(run_bare(pristine.answered(SECOND), home / SECOND))
    assert "Loaded your answers from 01_self_attention." in text
    assert "This relies on your own `attention` from 01_self_attention" in text
    assert "6 of 6 exercises pass" in text


def test_a_missing_checker_says_what_to_do(pristine, tmp_path, run_bare):
    notebook = pristine.released()
    notebook.cells = [notebooks.cell(notebook, "setup")]
    (error,) = [o for o in run_bare(notebook, tmp_path, allow_errors=True).cells[0].outputs if o.output_type == "error"]
    assert f"Put checker_{FIRST}.zip beside this notebook" in error.evalue


def test_the_checker_holds_behaviour_as_data_and_no_fix(pristine):
    with zipfile.ZipFile(pristine.root / "assignments" / FIRST / f"checker_{FIRST}.zip") as archive:
        names, practice = archive.namelist(), archive.read("practice.json").decode()
    assert all(name == "practice.json" or name.startswith("autograder/") for name in names)
    assert not [name for name in names if "/course/" in name or "/build/" in name]
    assert (pristine.root / ".attnkit/seed").read_text() not in practice
    bundle = json.loads(practice)
    assert not bundle["hidden"] and not bundle["references"] and not bundle["notebook"]
    assert "edit" not in bundle["practice"]["softmax"]["mistakes"]["softmax.sum-without-keepdims"]
    assert {key.rpartition(".")[2] for key in bundle["texts"]["en"] if "softmax.no-max." in key} == {
        "title",
        "explanation",
    }


@pytest.mark.parametrize("has_checker", [True, False])
def test_check_in_a_terminal(pristine, home, has_checker):
    path = (home / FIRST if has_checker else home) / "mine.ipynb"
    nbformat.write(pristine.answered(softmax=NO_KEEPDIMS), path)
    assert "3 | return e / e.sum(axis=axis)" in attnkit("check", path, cwd=home, status=1).output
    result = json.loads(attnkit("check", path, "--json", cwd=home, status=1).stdout)
    assert (result["format"], result["assignment"], result["status"]) == (1, FIRST, "graded")
    assert [name for name, item in result["exercises"].items() if item["status"] != "passed"] == ["softmax"]
    assert result["exercises"]["softmax"]["findings"][0]["id"] == "softmax.sum-without-keepdims"
    nbformat.write(pristine.answered(SECOND), path)
    assert "6 of 6 exercises pass" in attnkit("check", path, cwd=home).output


def test_check_explains_bad_files(tmp_path):
    (tmp_path / "cut.ipynb").write_text('{"cells": [')
    assert json.loads(attnkit("check", "cut.ipynb", "--json", cwd=tmp_path, status=1).stdout)["status"] == "unreadable"
    (tmp_path / "other.ipynb").write_text('{"cells": []}')
    assert "has no exercise that the kit knows" in attnkit("check", "other.ipynb", cwd=tmp_path, status=2).output
    assert "is not a file" in attnkit("check", "absent.ipynb", cwd=tmp_path, status=2).output


def test_watch_checks_again_after_a_save(pristine, home):
    path = home / FIRST / f"{FIRST}.ipynb"
    command = [sys.executable, "-m", "autograder", "check", path, "--watch", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as watcher:
        try:
            before = json.loads(watcher.stdout.readline())
            nbformat.write(pristine.answered(), path.with_suffix(".saving"))
            path.with_suffix(".saving").replace(path)
            after = json.loads(watcher.stdout.readline())
        finally:
            watcher.kill()
    assert [result["exercises"]["softmax"]["status"] for result in (before, after)] == ["not_attempted", "passed"]
