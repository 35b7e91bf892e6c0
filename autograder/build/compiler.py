"""Compile declarations into data. Run as a process of its own: the only one that imports PyTorch."""

import ast
import json
import os
import sys
import warnings
from dataclasses import asdict
from functools import cache
from pathlib import Path

import numpy as np

from autograder.build.cache import Compiled, write_compiled
from autograder.build.cases import draw_cases
from autograder.build.catalogue import Reference, record, reference_programs
from autograder.build.declarations import Phrase, forms_of, hints_phrase, load_declaration, mistake_phrase
from autograder.build.probes import add_probes
from autograder.course.folder import Course
from autograder.engine.diagnose.syntax import callee, number
from autograder.engine.model.exercise import CompiledExercise
from autograder.engine.model.rules import Tolerance
from autograder.engine.notebook.program import Program
from autograder.errors import KitError
from autograder.exercise import Divisor, Exercise, Mistake

_PRACTICE_SEED, _SPARE_SEED = "practice", "spare"
_FUNCTIONS = {"sqrt", "exp", "log", "tanh", "mean", "sum", "abs", "maximum", "softmax"}
_declaration = cache(load_declaration)


def compile_assignment(course: Course, name: str, seed: str | None) -> Compiled:
    """Hidden cases when there is a seed; otherwise practice cases, with all that a diagnosis needs."""
    lesson = course.lessons[name]
    homes = {exercise: other for other in [*course.prerequisites(name), lesson] for exercise in other.answers}
    programs = reference_programs(course, name)
    tolerance = Tolerance(**course.settings.tolerance.model_dump())
    compiled = Compiled(exercises={}, phrases=[], problems=[], forms=[])
    phrases: dict[str, Phrase] = {}
    for own in lesson.answers:
        function, path = _function(programs[own], own, lesson.path), lesson.declaration(own)
        declared = _declaration(path)
        groups, cases, needed = draw_cases(declared, own, _PRACTICE_SEED if seed is None else seed, path)
        parameters = [argument.arg for argument in function.args.args]
        exercise = CompiledExercise(own, parameters, f"{own}({ast.unparse(function.args)})", groups, cases)
        if seed is None:
            reference = Reference(own, programs)
            others = {other: _declaration(homes[other].declaration(other)) for other in [*reference.calls, own]}
            if not exercise.is_sampled:
                add_probes(exercise, reference, draw_cases(declared, own, _SPARE_SEED, path)[1], tolerance)
            compiled["problems"] += record(exercise, reference, others, tolerance)
            _add_guidance(exercise, declared, function, reference)
            needed.append(hints_phrase(own, declared))
            for other, declaration in others.items():
                mistakes: list[Mistake | Divisor] = [*declaration.mistakes, *filter(None, [declaration.divisor])]
                needed += [mistake_phrase(other, mistake, course.solutions) for mistake in mistakes]
        else:
            compiled["forms"] += [asdict(form) for mistake in declared.mistakes for form in forms_of(own, mistake)]
        phrases |= {phrase.key: phrase for phrase in needed}
        compiled["exercises"][own] = exercise.to_json()
    compiled["phrases"] = [asdict(phrase) for phrase in phrases.values()]
    return compiled


def _function(program: Program, name: str, notebook: Path) -> ast.FunctionDef:
    definition = program.definition(name)
    function = ast.parse(definition[1].source).body[0] if definition else None
    if not isinstance(function, ast.FunctionDef):
        raise KitError(f"{notebook}: the cell `{name}` has no working `def {name}`. Write the answer there.")
    return function


def _add_guidance(
    exercise: CompiledExercise, declared: Exercise, function: ast.FunctionDef, reference: Reference
) -> None:
    nodes = list(ast.walk(function))
    read = {node.id for node in nodes if isinstance(node, ast.Name)}
    exercise.needed_parameters = [name for name in exercise.parameters if name in read]
    numbers = {value for node in nodes if (value := number(node)) is not None}
    exercise.constants = sorted(value for value in numbers if value not in (0, 1, -1, -2, -3))
    sources = [reference.source(name) for name in [*reference.calls, exercise.name]]
    exercise.functions = sorted(
        {callee(node) for source in sources for node in ast.walk(ast.parse(source))} & _FUNCTIONS
    )
    exercise.calls, exercise.returns = reference.calls, list(declared.returns)
    if divisor := declared.divisor:
        exercise.divisor = {
            "near": [divisor.near] if isinstance(divisor.near, str) else list(divisor.near),
            "part": divisor.part,
            "before_softmax": divisor.before_softmax,
        }


def main() -> None:
    warnings.simplefilter("ignore")
    np.seterr(all="ignore")
    course = Course(Path(sys.argv[1]))
    replies = os.dup(1)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # an oracle may print
    try:
        for name, seed, path in map(json.loads, sys.stdin):
            write_compiled(Path(path), compile_assignment(course, name, seed))
            os.write(replies, b"\n")
    except KitError as error:
        sys.exit(str(error))
