"""Compile declarations into packs. Run as a process of its own: the only one that imports PyTorch."""

import ast
import json
import sys
import warnings
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from autograder.build.cases import draw_cases
from autograder.build.catalogue import Reference, record
from autograder.build.declarations import blaming, forms_of, load_declaration
from autograder.course.folder import Course
from autograder.engine.diagnose.edits.tree import number
from autograder.engine.model.exercise import CompiledExercise
from autograder.engine.model.rules import Tolerance
from autograder.errors import KitError
from autograder.files import write_atomically

_PRACTICE_SEED = "practice"
_declaration = cache(load_declaration)


def compile_assignment(course: Course, name: str, seed: str | None) -> dict[str, Any]:
    """Hidden cases when there is a seed; otherwise practice cases, with all that a diagnosis needs."""
    lesson = course.lessons[name]
    homes = {exercise: other for other in [*course.prerequisites(name), lesson] for exercise in other.answers}
    programs = {exercise: home.program for exercise, home in homes.items()}
    tolerance = Tolerance(**course.settings.tolerance.model_dump())
    packs, problems, forms = {}, [], []
    for exercise in lesson.answers:
        definition = lesson.program.definition(exercise)
        function = ast.parse(definition[1].source).body[0] if definition else None
        if not isinstance(function, ast.FunctionDef):
            raise KitError(
                f"{lesson.path}: the cell `{exercise}` has no working `def {exercise}`. Write the answer there."
            )
        declared = _declaration(lesson.declaration(exercise))
        with blaming(lesson.declaration(exercise)):
            groups, cases = draw_cases(declared, exercise, _PRACTICE_SEED if seed is None else seed)
            parameters = [argument.arg for argument in function.args.args]
            pack = CompiledExercise(exercise, parameters, f"{exercise}({ast.unparse(function.args)})", groups, cases)
            if seed is None:
                reference = Reference(exercise, list(homes), programs)
                others = {
                    other: _declaration(homes[other].declaration(other)) for other in [*reference.calls, exercise]
                }
                problems += record(pack, reference, others, tolerance)
                _add_guidance(pack, declared, function, reference.calls)
            else:  # a mistake is one edit from the answer, so its code stays with the secrets
                forms += [asdict(form) for mistake in declared.mistakes for form in forms_of(exercise, mistake)]
        packs[exercise] = pack.to_plain()
    return {"exercises": packs, "problems": problems, "forms": forms}


def _add_guidance(pack: CompiledExercise, declared: Any, function: ast.FunctionDef, calls: list[str]) -> None:
    nodes = list(ast.walk(function))
    read = {node.id for node in nodes if isinstance(node, ast.Name)}
    pack.needed_parameters = [name for name in pack.parameters if name in read]
    numbers = {value for node in nodes if (value := number(node)) is not None}
    pack.constants = sorted(value for value in numbers if value not in (0, 1, -1, -2, -3))
    pack.calls, pack.returns = calls, list(declared.returns)
    pack.hints = [hint._asdict() for hint in declared.hints]
    if divisor := declared.divisor:
        pack.divisor = {
            "words": {"en": list(divisor.en), "ja": list(divisor.ja)},
            "near": [divisor.near] if isinstance(divisor.near, str) else list(divisor.near),
            "part": divisor.part,
            "before_softmax": divisor.before_softmax,
        }


def main() -> None:
    warnings.simplefilter("ignore")
    np.seterr(all="ignore")
    course = Course(Path(sys.argv[1]))
    try:
        for name, hidden, path in json.load(sys.stdin):
            plain = compile_assignment(course, name, course.seed if hidden else None)
            write_atomically(Path(path), json.dumps(plain, ensure_ascii=False, separators=(",", ":")).encode())
    except KitError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
