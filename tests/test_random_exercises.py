"""A generator as an argument, and the check on a result's distribution."""

import json
import math
from dataclasses import replace

import numpy as np
import pytest
from own_course import HEAD, OWN, own_course
from random_exercises import EXERCISES, RIGHT, WRONG

from autograder.build.bundles import load_bundle
from autograder.build.cases import draw_cases
from autograder.build.chance import require_no_chance
from autograder.build.declarations import load_declaration
from autograder.course.folder import Course
from autograder.engine.assess import Assessment
from autograder.engine.distribution import gaps, profile_of
from autograder.engine.execute.executors import new_executor
from autograder.engine.execute.in_process import InProcessExecutor
from autograder.engine.model.samples import sample
from autograder.engine.model.values import encode
from autograder.engine.notebook.program import Program
from autograder.errors import KitError
from autograder.exercise_checks import DeclarationError


def source_of(name, body):
    return f"{EXERCISES[name][0].splitlines()[0]}\n    {body}"


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    course = own_course(tmp_path_factory.mktemp("random") / "course", EXERCISES)
    course.attnkit("release", OWN)
    return course


@pytest.fixture(scope="module")
def bundle(own):
    return load_bundle(Course(own.root), OWN, hidden=True)


@pytest.fixture(scope="module")
def assess(bundle):
    with new_executor(bundle.rules.limits) as executor:
        yield lambda name, body, bundle=bundle, executor=executor: Assessment(
            bundle, Program(["import numpy as np", source_of(name, body)]), executor
        ).one(name)


def test_verify_passes(own):
    assert f"✓ {OWN}: 5 exercises, 8 forms" in own.attnkit("verify", OWN)


@pytest.mark.parametrize(("name", "body"), RIGHT)
def test_every_way_of_drawing_passes(assess, name, body):
    result = assess(name, body)
    assert result.score == result.max_score, result.findings


@pytest.mark.parametrize(("name", "body", "id", "words"), WRONG)
def test_a_wrong_answer_fails_and_is_told_why(assess, name, body, id, words):
    result = assess(name, body)
    (finding,) = result.findings
    assert result.score < result.max_score
    assert finding.id.startswith(f"{name}.{id}") and words in str(finding), finding
    assert result.picture is None or "p=0," in result.picture.call  # a single draw shows nothing


def test_a_student_without_processes_reads_the_same_figures(assess, bundle):
    wrong = "return x * rng.binomial(1, p, x.shape) / (1 - p)"
    in_a_browser = assess("drop", wrong, replace(bundle, hidden=None), InProcessExecutor(bundle.rules.limits))
    assert in_a_browser.findings == assess("drop", wrong).findings


def test_the_right_distribution_in_a_wrong_shape_earns_half(assess):
    assert assess("pick", "return rng.choice(4, 1, p=probs)").score == pytest.approx(3 * (1.5 + 1) / 4, abs=0.01)


def test_it_adds_little_to_a_checker(bundle):
    assert max(len(json.dumps(exercise.to_json())) for exercise in bundle.practice.values()) < 12_000


def table_of(rng, calls, p=0.3):
    """Rows of a sample, quickly: four entries that are dropped, and two that are normal."""
    entries = np.hstack([(rng.random((calls, 4)) >= p) * [0.5, -1, 2, 3], rng.normal(size=(calls, 2))])
    return np.hstack([np.zeros((calls, 2)), entries])


def test_the_bound_holds_where_it_can_be_seen_and_a_wrong_probability_always_fails():
    alarms = 0
    for seed in range(400):
        rng = np.random.default_rng(seed)
        profile = profile_of(table_of(rng, 5000))
        alarms += bool(gaps(profile, table_of(rng, 1000), chance=0.05))
        assert gaps(profile, table_of(rng, 1000, p=0.5))
    assert alarms <= 400 * 0.05


def test_the_chance_is_the_hypergeometric_one():
    profile = {"calls": 40, "layouts": [0], "values": [], "cuts": [], "middles": [0], "summaries": [], "wholes": []}
    table = np.zeros((10, 3))
    table[:9, 0] = 1
    gap, _ = gaps(profile | {"counts": [38, 2]}, table, chance=1)
    assert math.exp(gap.log_chance) == pytest.approx(2 * 11 * math.comb(10, 9) * math.comb(40, 2) / math.comb(50, 11))


@pytest.mark.parametrize(("name", "body"), [RIGHT[0], RIGHT[6], RIGHT[7], RIGHT[10]])
def test_a_right_answer_stays_far_from_failing_under_other_seeds(bundle, name, body):
    namespace = {"np": np}
    exec(source_of(name, body), namespace)
    case = bundle.hidden[name].cases[0]
    for seed in range(15):
        call = {"args": encode([*case.inputs[0][:-1], np.random.default_rng(seed)]), "kwargs": {}}
        with np.errstate(all="ignore"):
            assert not gaps(case.rule["profile"], sample(namespace[name], call, 500, case.rule["width"]), 1e-6)


@pytest.mark.parametrize(
    ("case", "advice"),
    [
        ("Case(3, draw.generator())", "the result depends on chance"),
        ("Case(3, None).in_distribution()", "needs `draw.generator()`"),
        ("Case(101, draw.generator()).in_distribution()", "holds 101 numbers"),
        ("Case(3, draw.generator()).in_distribution(calls=5)", "`calls` is 5"),
        ("Case(3, np.random.default_rng()).in_distribution()", "with `draw.generator()`"),
    ],
)
def test_a_case_that_could_not_be_graded_fairly_is_refused(tmp_path, case, advice):
    path = tmp_path / OWN / "exercises" / "noise.py"
    path.parent.mkdir(parents=True)
    path.write_text(f"{HEAD}exercise = Exercise(lambda draw: [Group.random({case})], lambda n, rng: torch.rand(n))")
    with pytest.raises(KitError, match="line 4") as refusal:
        draw_cases(load_declaration(path), "noise", "seed", path)
    assert advice in str(refusal.value)


def test_a_result_that_is_only_nearly_certain_is_not_compared_exactly():
    call = {"args": encode([np.random.default_rng(1)]), "kwargs": {}}
    with pytest.raises(DeclarationError, match="depends on chance"):
        require_no_chance(lambda rng: rng.random() < 0.99, call)
