"""An instructor's exercise, with no catalogue of mistakes, is told nothing false either."""

import pytest
from own_course import OWN, own_course

from autograder.build.bundles import load_bundle
from autograder.course.folder import Course
from autograder.engine.assess import Assessment
from autograder.engine.execute.executors import new_executor
from autograder.engine.notebook.program import Program

SWIGLU = """def swiglu(x, w_gate, w_up):
    gate = x @ w_gate
    silu = gate / (1 + np.exp(-gate))
    return silu * (x @ w_up)"""
DROP = "def drop(x, keep, p):\n    return x * keep / (1 - p)"
EXERCISES = {
    "swiglu": (
        SWIGLU,
        """
def cases(draw):
    yield Group.random(*(Case(draw.normal(*s, 3), draw.weights(3, 4), draw.weights(3, 4)) for s in [(2,), (2, 5)]))

exercise = Exercise(cases, lambda x, w_gate, w_up: torch.nn.functional.silu(x @ w_gate) * (x @ w_up))
""",
    ),
    "drop": (
        DROP,
        """
def cases(draw):
    rates = {(3, 3): 0.2, (4, 5): 0.2, (2, 3, 4): 0.5}
    yield Group.random(*(Case(draw.normal(*shape), draw.mask(*shape), p) for shape, p in rates.items()))

exercise = Exercise(cases, lambda x, keep, p: x * keep / (1 - p))
""",
    ),
}


@pytest.fixture(scope="module")
def told(tmp_path_factory):
    course = own_course(tmp_path_factory.mktemp("own") / "course", EXERCISES)
    bundle = load_bundle(Course(course.root), OWN, hidden=True).with_rules(reveal="cause")
    with new_executor(bundle.rules.limits) as executor:
        yield lambda name, code: Assessment(bundle, Program([code]), executor).one(name).findings


def test_a_case_that_passes_by_its_option_is_not_put_down_to_its_axes(told):
    (finding,) = told("drop", DROP.replace("(1 - p)", "p"))
    assert finding.line == 2 and "axes" not in finding.message


def test_a_cause_does_not_print_the_fix(told):
    (finding,) = told("swiglu", SWIGLU.replace("silu * (", "silu + ("))
    assert (finding.kind, finding.line) == ("cause", 4)
    assert "silu * " not in finding.message
