"""What a student's notebook imports. Like the engine, it is shipped in the checker and needs no install."""

import shutil
import sys
import tempfile
from pathlib import Path

# In a browser, each module's import would fetch the whole zip from the site again. A temporary copy is in memory.
if sys.platform == "emscripten" and (_checker := Path(__file__).parents[2]).is_file():
    _package = Path(shutil.copyfile(_checker, Path(tempfile.mkdtemp(), _checker.name)), "autograder")
    sys.modules["autograder"].__path__, __path__ = [str(_package)], [str(_package / "student")]

from autograder.student.kit import Kit, start

__all__ = ["Kit", "start"]
