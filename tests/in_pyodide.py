"""Assess answers in Pyodide under Node.js, which is far quicker to start than a browser's notebook."""

import json
import subprocess
from pathlib import Path

from autograder.engine.assess import Assessment
from autograder.engine.execute.executors import new_executor
from autograder.engine.model.bundle import Bundle
from autograder.engine.notebook.program import Program

ROOT = Path(__file__).parents[1]
PYODIDE = ROOT / ".pyodide"

_SCRIPT = """
const [runtime, numpy, root, folder] = process.argv.slice(1);
const pyodide = await (await import(runtime)).loadPyodide();
await pyodide.loadPackage(numpy);
pyodide.mountNodeFS("/kit", root);
pyodide.mountNodeFS("/jobs", folder);
pyodide.runPython(`
import json, pathlib, sys
sys.dont_write_bytecode = True
sys.path += ["/kit", "/kit/tests"]
from in_pyodide import verdicts
jobs = json.loads(pathlib.Path("/jobs/jobs.json").read_bytes())
pathlib.Path("/jobs/verdicts.json").write_text(json.dumps(verdicts(jobs)))
`);
"""


def verdicts(jobs):
    """A job is a stored bundle and its answers, each an exercise with cells. A verdict is a status and findings."""
    found = []
    for stored, answers in jobs:
        bundle = Bundle.from_json(stored)
        with new_executor(bundle.rules.limits) as executor:
            for name, cells in answers:
                result = Assessment(bundle, Program(cells), executor).one(name)
                found.append([name, str(result.status), [[item.id, list(item.lines)] for item in result.findings]])
    return found


def verdicts_in_pyodide(jobs, folder):
    (folder / "jobs.json").write_text(json.dumps(jobs))
    arguments = [(PYODIDE / "pyodide.mjs").as_uri(), next(PYODIDE.glob("numpy-*.whl")), ROOT, folder]
    subprocess.run(["node", "--input-type=module", "--eval", _SCRIPT, *arguments], check=True, timeout=1800)
    return json.loads((folder / "verdicts.json").read_text())
