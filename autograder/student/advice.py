"""What a check has to say beside its verdict, so that the grade comes as no surprise."""

import sys
from collections.abc import Iterator

import numpy as np

from autograder.engine.assess import Assessment
from autograder.engine.attempts import Attempt
from autograder.engine.versions import has_newer_syntax, refused_by_grader
from autograder.engine.words import Message


def what_to_paste(assessment: Assessment, attempt: Attempt, is_right: dict[str, bool]) -> Iterator[Message]:
    """Grading has the course's standard version of an earlier exercise, but the student's own only if it was handed in.

    `is_right` has the verdicts on the earlier exercises that are known.
    """
    attempts, code = assessment.attempts, attempt.runner.code

    def is_own(name: str) -> bool:
        return name in attempt.own or name not in attempts.supply.standard

    loaded = [
        name for name, _ in code.stand_ins if name in attempts.supply.own and not assessment.program.definition(name)
    ]
    special = [
        name
        for name in loaded
        if name in attempt.program.slice([code.name], code.replaced).names
        and (
            name in attempts.supply.helpers
            or (is_own(name) and (attempts.has_other_parameters(name) or not is_right.get(name, True)))
        )
    ]
    for home in dict.fromkeys(attempts.supply.homes[name] for name in special):
        names = [name for name in special if attempts.supply.homes[name] == home]
        yield Message("check.paste", {"names": names, "assignment": home})


def about_versions(assessment: Assessment, attempt: Attempt) -> Iterator[Message]:
    grader, code = assessment.bundle.versions, attempt.program.slice([attempt.runner.code.name])
    if not grader or not attempt.trial:
        return
    deprecations = [
        outcome.deprecation for outcomes in attempt.trial.outcomes for outcome in outcomes if outcome.deprecation
    ]
    facts = {"yours": np.__version__, "graders": grader.numpy}
    if np.__version__ != grader.numpy and (uses := refused_by_grader(code, grader)):
        yield Message("check.numpy-refuses", facts | {"uses": uses})
    elif deprecations and np.lib.NumpyVersion(np.__version__) < grader.numpy:
        yield Message("check.numpy-deprecated", facts | {"warning": deprecations[0]})
    if has_newer_syntax(code, grader):
        yours, graders = (".".join(map(str, version[:2])) for version in (sys.version_info, grader.python))
        yield Message("check.newer-python", {"yours": yours, "graders": graders})


def about_own_files(assessment: Assessment, attempt: Attempt) -> Iterator[Message]:
    """Of an answer that passes, and would not if the notebook were handed in alone."""
    code, bundle = attempt.runner.code, assessment.bundle
    paths = [path for path in code.files if path not in bundle.files and not path.endswith("__init__.py")]
    # A stand-in's files are no matter here: grading has a standard version, or `what_to_paste` has spoken.
    paths = [path for path in paths if not path.startswith("../") or path.split("/")[1] in code.slice.source]
    is_next_door = any(path.startswith("../") for path in paths)
    if not paths:
        return
    notebooks = assessment.attempts.supply.notebooks
    others = {name: program.without_files() if is_next_door else program for name, program in notebooks.items()}
    alone = Assessment(bundle, assessment.program.without_files(), assessment.attempts.executor, lambda: others)
    if not alone.passes(code.name):
        in_folders = {path.rpartition("/")[2] for path in paths if "/" in path}
        paths = [path for path in paths if path not in in_folders]
        has_code = any(path.endswith(".py") for path in paths)
        yield Message("check.own-module" if has_code else "check.own-data", {"files": paths})
