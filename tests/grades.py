"""Grade notebooks without a gradebook."""

import json
from functools import cache

from autograder.build.bundles import load_bundle
from autograder.build.handout import released_notebook
from autograder.course.folder import Course
from autograder.engine.execute.executors import new_executor
from autograder.grading.grade import grade


@cache
def grading(root, assignment):
    course = Course(root)
    bundle = load_bundle(course, assignment, hidden=True, released=released_notebook(course, assignment))
    return bundle, executor_for(bundle.rules.limits, root)


executor_for = cache(lambda limits, root: new_executor(limits, [root]))


def files_of(notebook):
    return {f"{notebook.metadata.attnkit.assignment}.ipynb": json.dumps(notebook).encode()}


def graded(course, notebook, *other_work, files=None, other_files=None):
    bundle, executor = grading(course.root, notebook.metadata.attnkit.assignment)
    others = {other.metadata.attnkit.assignment: files_of(other) | (other_files or {}) for other in other_work}
    return grade(bundle, files_of(notebook) | (files or {}), executor, others)


def lost(result):
    assert result.status == "graded", result.notes
    return {name: item.score for name, item in result.scored.items() if item.score != item.max_score}
