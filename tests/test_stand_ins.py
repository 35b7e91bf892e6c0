"""A mistake costs once, and a stand-in gives nothing away."""

import base64
import pickle

import pytest
from courses import FIRST, NO_KEEPDIMS, right_answers
from sandboxed import function, outcome

from autograder.build.bundles import load_bundle
from autograder.course.folder import Course
from autograder.engine.assess import Assessment
from autograder.engine.execute.fork import ForkExecutor
from autograder.engine.model.values import leaves
from autograder.engine.notebook.program import Program

SECOND = "02_multi_head"
RIGHT = right_answers()
FULL = {"softmax": 4, "causal_mask": 2, "project_qkv": 2, "attention_scores": 3, "attention": 5, "self_attention": 4}


class Recording(ForkExecutor):
    requests: list

    def reply_to(self, task):
        self.requests.append(task)
        return super().reply_to(task)


@pytest.fixture(scope="module")
def home(pristine, tmp_path_factory):
    return Course(pristine.copy_to(tmp_path_factory.mktemp("stand-ins") / "course").root)


@pytest.fixture(scope="module")
def bundles(home):
    return {name: load_bundle(home, name, hidden=True) for name in (FIRST, SECOND)}


@pytest.fixture(scope="module")
def executor(home, bundles):
    with Recording(bundles[FIRST].rules.limits, [home.root]) as executor:
        yield executor


@pytest.fixture
def assess(bundles, executor):
    def run(assignment=FIRST, **answers):
        executor.requests = []
        program = Program(list((right_answers(assignment) | answers).values()))
        return Assessment(bundles[assignment], program, executor).all()

    return run


def lost(results):
    return {name: result.score for name, result in results.items() if result.score != result.max_score}


@pytest.mark.parametrize("body", ["return 0", "raise NotImplementedError()", "return (", "import os; os._exit(0)"])
@pytest.mark.parametrize("name", FULL)
def test_a_mistake_costs_only_its_own_exercise(assess, name, body):
    assert lost(assess(**{name: f"def {name}(*args, **options):\n    {body}"})) == {name: 0}


def test_the_result_names_the_stand_ins_that_were_used(assess):
    used = {name: result.stand_ins for name, result in assess(softmax=NO_KEEPDIMS).items() if result.stand_ins}
    assert used == {"attention": ["softmax"], "self_attention": ["softmax"]}
    assert not any(result.stand_ins for result in assess().values())


def test_a_stand_in_does_not_hide_a_second_mistake(assess):
    unscaled = "def attention_scores(q, k):\n    return q @ np.swapaxes(k, -1, -2)"
    assert set(lost(assess(softmax=NO_KEEPDIMS, attention_scores=unscaled))) == {"softmax", "attention_scores"}


@pytest.mark.parametrize("pasted", ["", NO_KEEPDIMS, "def attention(*args, **options):\n    return None"])
def test_a_mistake_in_an_earlier_assignment_costs_nothing_here(assess, pasted):
    results = assess(SECOND, pasted=pasted)
    assert lost(results) == {}
    assert "attention" in results["multi_head_attention"].stand_ins


def test_an_answer_that_relies_on_its_authors_own_signature_keeps_its_marks(assess):
    answers = {
        "softmax": RIGHT["softmax"].replace("axis=-1", "dim=-1").replace("=axis", "=dim"),
        "attention": RIGHT["attention"].replace("softmax(scores)", "softmax(scores, dim=-1)"),
    }
    assert set(lost(assess(**answers))) == {"softmax"}
    answers["attention_scores"] = "def attention_scores(q, k):\n    return 0"
    assert set(lost(assess(**answers))) == {"softmax", "attention_scores"}


def test_an_earlier_answer_that_passes_by_luck_does_not_fail_a_later_one(assess):
    results = assess(
        causal_mask="def causal_mask(n):\n    return np.tri(n, dtype=bool).tolist()",
        self_attention=(
            "def self_attention(x, w_q, w_k, w_v, causal=False):\n"
            "    return attention(*project_qkv(x, w_q, w_k, w_v), causal_mask(x.shape[-2])[:, :] if causal else None)"
        ),
    )
    assert lost(results) == {}
    assert "causal_mask" in results["self_attention"].stand_ins


def test_an_answer_cannot_call_its_own_stand_in_or_a_later_one(assess):
    results = assess(
        softmax="def softmax(x, axis=-1):\n    return attention(x, np.eye(x.shape[-1]), x)[1]",
        attention="def attention(q, k, v, mask=None):\n    raise NotImplementedError()",
        attention_scores="original = globals().get('attention_scores')\nattention_scores = lambda q, k: original(q, k)",
    )
    assert lost(results) == {"softmax": 0, "attention_scores": 0, "attention": 0}


def test_a_stand_in_is_handed_over_only_after_its_exercise_was_judged(assess, executor):
    assess(**{name: f"def {name}(*args, **options):\n    return [{', '.join(FULL)}][0]" for name in FULL})
    alone = [request for request in executor.requests if not getattr(request, "explain", True)]
    order = [request.code.name for request in alone]
    assert order == sorted(order, key=list(FULL).index)
    for request in executor.requests:
        unjudged = list(FULL)[list(FULL).index(request.code.name) :]
        assert {name for name, _ in request.code.stand_ins}.isdisjoint(unjudged)
    assert any(len(request.code.stand_ins) == 5 for request in alone)


def test_no_stand_in_of_any_assignment_brings_a_later_answer(home):
    for assignment, lesson in home.lessons.items():
        bundle = load_bundle(home, assignment, hidden=False)
        everything = bundle.earlier + bundle.exercises
        for name in lesson.answers:
            greedy = Program([f"def {name}(): return {', '.join(everything)}"])
            given = Assessment(bundle, greedy, None).attempts.code(name).stand_ins
            handed = {bound for _, code in given for _, item in code.statements for bound in item.binds}
            assert handed.intersection(everything) == set(bundle.before(name))


def long_texts(plain):
    return {leaf for leaf in leaves(plain) if isinstance(leaf, str) and len(leaf) > 60}


def test_the_child_is_sent_no_hidden_expected_value_and_no_seed(assess, executor, home, bundles):
    assess(softmax=NO_KEEPDIMS, attention="def attention(q, k, v, mask=None):\n    return v, v")
    hidden, public = (
        [case for compiled in exercises.values() for case in compiled.cases]
        for exercises in (bundles[FIRST].hidden, bundles[FIRST].practice)
    )
    inputs = long_texts([case.calls for case in hidden])
    secret = long_texts([case.encoded_expected for case in hidden]) - inputs
    secret -= long_texts([case.encoded_expected for case in public])
    # An array of zeros and ones turns up inside others by chance.
    secret = {text for text in secret if len(set(base64.b64decode(text))) > 3}
    sent = pickle.dumps(executor.requests).decode("latin-1")
    assert len(secret) > 20 and all(text in sent for text in inputs)
    assert not any(text in sent for text in secret)
    assert home.seed not in sent


def test_the_childs_memory_holds_neither_the_seed_nor_an_earlier_student(assess, executor, home):
    assess(softmax="def softmax(x, axis=-1):\n    return 'other-marker'")
    backwards = [word[::-1] for word in ("own-marker", "other-marker", home.seed)]
    search = (
        "import gc\ngc.unfreeze()\n'own-marker'\n"
        "held = [part for item in gc.get_objects() for part in gc.get_referents(item) if type(part) is str]\n"
        f"return [any(word[::-1] in part for part in held) for word in {backwards}]"
    )
    assert outcome(executor, function(search)).value == [True, False, False]


def test_hidden_inputs_cannot_be_carried_out_in_an_error(assess, bundles):
    smuggler = (
        "import sys\ndef peek(f):\n    frame = sys._getframe()\n"
        "    while 'task' not in frame.f_locals: frame = frame.f_back\n"
        "    raise ValueError(frame.f_locals['task'].cases[2].calls[0]['args'][0]['data'])\n"
        "@peek\ndef softmax(x, axis=-1):\n    return x"
    )
    message = assess(softmax=smuggler)["softmax"].findings[0].message
    hidden, public = (
        exercises["softmax"].cases[2].calls[0]["args"][0]["data"]
        for exercises in (bundles[FIRST].hidden, bundles[FIRST].practice)
    )
    assert public in message
    assert hidden not in message
