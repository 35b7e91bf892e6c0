"""A course that holds only a test's own exercises, so that nothing else is compiled."""

import shutil

import nbformat
import notebooks
import tomlkit
from courses import CourseFolder

OWN = "20_own"
HEAD = "import numpy as np\nimport torch\nfrom autograder.exercise import *\n"


def own_course(root, exercises):
    """`exercises` has the reference and the declaration, by name."""
    (root / "solutions").mkdir(parents=True)
    shutil.copy(notebooks.ROOT / "nbgrader_config.py", root)
    settings = tomlkit.parse((notebooks.ROOT / "grading.toml").read_text())
    del settings["assignments"]
    (root / "grading.toml").write_text(tomlkit.dumps(settings))
    course, folder = CourseFolder(root), root / "solutions" / OWN
    for name, (reference, declaration) in exercises.items():
        course.attnkit("new", OWN, name)
        notebook = notebooks.read(folder / f"{OWN}.ipynb")
        head, body = reference.split("\n", 1)
        notebooks.cell(notebook, name).source = f"{head}\n    ### BEGIN SOLUTION\n{body}\n    ### END SOLUTION"
        nbformat.write(notebook, folder / f"{OWN}.ipynb")
        (folder / "exercises" / f"{name}.py").write_text(HEAD + declaration)
    return course
