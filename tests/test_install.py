"""The kit works when installed from a wheel or a git URL, away from the checkout."""

import json
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import nbformat
import pytest
from notebooks import ROOT


def run(*command, cwd):
    done = subprocess.run([*map(str, command)], cwd=cwd, capture_output=True, text=True)
    assert done.returncode in (0, 1) and "Traceback" not in done.stderr, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_demo_from_an_install(source, tmp_path, pristine, needs):
    if source == "wheel":
        run(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT, cwd=tmp_path)
        (target,) = tmp_path.glob("*.whl")
    else:
        needs((ROOT / ".git").exists(), "this is not a git checkout")
        target = f"git+{ROOT.as_uri()}"
    root = tmp_path / "environment"
    venv.create(root, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", vars={"base": root}))
    # The dependencies are borrowed. The editable install of the kit is not: Python reads no .pth file in that folder.
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    (root / "share").symlink_to(Path(sys.prefix, "share"))  # nbconvert's templates
    run(
        root / "bin/python",
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-build-isolation",
        "--ignore-installed",
        target,
        cwd=tmp_path,
    )
    assert run(root / "bin/python", "-c", "import autograder; print(autograder.__file__)", cwd=tmp_path).startswith(
        str(packages)
    )

    output = run(root / "bin/attnkit", "demo", cwd=tmp_path)
    assert "s01      20 / 20" in output and "s08       0 / 20" in output and "s09   unreadable" in output
    assert "softmax, line 3: the sum has lost its axis (`keepdims`)" in output
    assert (tmp_path / "attnkit-demo/reports/01_self_attention.html").is_file()
    assert "feedback.zip: 9 reports" in output and "s02/01_self_attention_feedback.html" in output

    solution = packages / "autograder/_course/solutions/textbook.py"
    assert solution.is_file()
    nbformat.write(
        pristine.answered(softmax=f"def softmax(x, axis=-1):\n    open({str(solution)!r})"), tmp_path / "a.ipynb"
    )
    result = json.loads(run(root / "bin/attnkit", "check", "a.ipynb", "--json", cwd=tmp_path))
    if not result["unconfined"]:
        assert result["exercises"]["softmax"]["findings"][0]["id"] == "softmax.crash.forbidden"
