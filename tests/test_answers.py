"""Labelled answers get their verdicts whatever the course's seed is."""

import subprocess
import sys
import tomllib
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from notebooks import ROOT

from autograder.build.bundles import load_bundle
from autograder.build.cases import draw_cases
from autograder.build.declarations import load_declaration
from autograder.course.folder import Course
from autograder.engine.assess import Assessment
from autograder.engine.credit import score
from autograder.engine.execute.fork import ForkExecutor
from autograder.engine.execute.outcome import Outcome
from autograder.engine.execute.tasks import RunCases
from autograder.engine.judge import Trial
from autograder.engine.notebook.program import Program

COURSE = Course(ROOT)
SETS = {
    path.stem: tomllib.loads(path.read_text(encoding="utf-8"))
    for path in sorted(ROOT.glob("benchmarks/answers/*.toml"))
}
ANSWERS = [
    answer
    for name, answers in SETS.items()
    for answer in answers.get("answer", [])
    if name == "basic" or answer["verdict"] == "right"
]
HOMES = {exercise: lesson for lesson in COURSE.lessons.values() for exercise in lesson.answers}
SEEDS = [f"seed {number}" for number in range(20)]


@cache
def bundle_of(assignment):
    return load_bundle(COURSE, assignment, hidden=False)


@cache
def drawings_of(exercise):
    lesson = HOMES[exercise]
    declared, practice = load_declaration(lesson.declaration(exercise)), bundle_of(lesson.name).practice[exercise]
    drawn = [draw_cases(declared, exercise, seed, lesson.declaration(exercise)) for seed in SEEDS]
    return [replace(practice, groups=groups, cases=cases) for groups, cases, _ in drawn]


@pytest.fixture(scope="module")
def executor():
    with ForkExecutor(replace(COURSE.rules("01_self_attention").limits, seconds=60, output_mb=64)) as executor:
        yield executor


def scores(exercise, code, executor):
    """Out of 100, for each seed. One process runs the cases of all the seeds."""
    bundle, drawings = bundle_of(HOMES[exercise].name), drawings_of(exercise)
    everything = replace(drawings[0], cases=[case for compiled in drawings for case in compiled.cases])
    task = RunCases.of(Assessment(bundle, Program([code]), executor).attempts.code(exercise), everything)
    whole = Trial.of(everything, executor.run(task), bundle.rules.tolerance)
    outcomes, verdicts = iter(whole.outcomes), iter(whole.verdicts)
    trials = [Trial(p, [next(outcomes) for _ in p.cases], [next(verdicts) for _ in p.cases]) for p in drawings]
    return [score(trial, 100, bundle.rules.tolerance) for trial in trials]


@pytest.mark.parametrize("answer", ANSWERS, ids=[answer["id"] for answer in ANSWERS])
def test_verdict_holds_under_twenty_seeds(answer, executor):
    full_marks = [earned == 100 for earned in scores(answer["exercise"], answer["code"], executor)]
    assert full_marks == [answer["verdict"] == "right"] * 20


@pytest.mark.parametrize("exercise", HOMES)
def test_solution_passes_under_twenty_seeds(exercise, executor):
    assert scores(exercise, HOMES[exercise].answers[exercise], executor) == [100] * 20


@pytest.mark.parametrize("exercise", HOMES)
def test_arguments_constants_and_zeros_score_nothing(exercise, executor):
    assert scores(exercise, f"def {exercise}(*args, **kwargs):\n    return args[0]", executor) == [0] * 20
    tolerance = bundle_of(HOMES[exercise].name).rules.tolerance
    for compiled in drawings_of(exercise):
        cheats = [
            lambda case: tuple(case.inputs[0]),
            lambda case: filled(case.expected, 0),
            lambda case: filled(case.expected, 1),
        ]
        for cheat in cheats:
            trial = Trial.of(compiled, [[Outcome(cheat(case))] * len(case.calls) for case in compiled.cases], tolerance)
            assert score(trial, 100, tolerance) == 0


def filled(like, number):
    """In the very shapes that are expected. Keys that are not names have to be worked out."""
    if isinstance(like, dict):
        return {key: filled(item, number) for key, item in like.items() if isinstance(key, str)}
    if isinstance(like, (list, tuple)):
        return type(like)(filled(item, number) for item in like)
    return None if like is None else np.full_like(like, number)


def test_seeds_give_different_cases():
    assert len({str(compiled.cases[-1].calls) for compiled in drawings_of("softmax")}) == 20


def test_benchmark_counts_each_outcome(tmp_path):
    def entry(verdict, body, line=0):
        code = f"def causal_mask(n):\\n    size = n\\n    return {body}"
        label = f'verdict = "{verdict}"\nlines = [{line}]'
        return f'[[answer]]\nexercise = "causal_mask"\nid = "a"\n{label}\ncode = "{code}"\n'

    right, upper = "np.tri(size, dtype=bool)", "np.triu(np.ones((size, size), bool))"
    entries = [entry("right", right), entry("right", upper), entry("wrong", right), entry("wrong", upper, 3)]
    (tmp_path / "answers.toml").write_text("".join([*entries, entry("wrong", upper, 1), entry("wrong", upper, 3)]))
    command = [sys.executable, ROOT / "benchmarks/diagnosis.py", tmp_path / "answers.toml"]
    command += ["--dump", tmp_path / "form.toml"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert " ".join(lines[2].split()) == "all 4 3 (75.0%) 2 (50.0%) 2 (50.0%) 1 (25.0%) 2 (50.0%) 2 (50.0%) 25.0%"
    assert lines[3] == "Right answers: 2, falsely accused: 1"
    assert "# " + "  finding 1, cause causal_mask.upper-triangle" in (tmp_path / "form.toml").read_text()
