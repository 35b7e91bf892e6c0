"""What an author declares holds, and what they get wrong is explained."""

import json
import re
import sys

import nbformat
import notebooks
import pytest
from courses import FIRST

from autograder.build.compiler import _declaration, compile_assignment
from autograder.course.folder import Course
from autograder.errors import KitError

OWN = "09_own"
HEAD = "import numpy as np\nfrom autograder.exercise import *\n"


def declare(course, name, reference, declaration):
    course.attnkit("new", OWN, name)
    folder = course.root / "solutions" / OWN
    notebook = notebooks.read(folder / f"{OWN}.ipynb")
    head, body = reference.split("\n", 1)
    notebooks.cell(notebook, name).source = f"{head}\n    ### BEGIN SOLUTION\n{body}\n    ### END SOLUTION"
    nbformat.write(notebook, folder / f"{OWN}.ipynb")
    (folder / "exercises" / f"{name}.py").write_text(HEAD + declaration)


EXERCISES = {
    "shares": (
        "def shares(x):\n    return x / x.sum()",
        """def cases(draw):
    yield Group.random(Case(draw.normal(3)))
    yield Group("Sums, in little memory", Case(draw.normal(300)).within_memory(50_000).sums_to(1))
    yield Group("Both", Case(draw.normal(3)).sums_to(1).with_exact_zeros())
exercise = Exercise(cases, lambda x: x / x.sum(), hints=["Divide."])""",
    ),
    "shout": (
        "def shout(word):\n    return word.upper(), len(word)",
        """def cases(draw):
    yield Group.random(Case("a" * draw.integer(1, 5) + "é"), Case("Bc"))
lower = Mistake("lower", {"upper": "lower"}, ja="小文字です")
exercise = Exercise(cases, lambda word: (word.upper(), len(word)), [lower])""",
    ),
    "follow": (
        "def follow(table):\n    return {(key, key + 1): value for key, value in table.items()}",
        """def cases(draw):
    yield Group.random(Case({1: draw.normal(2), 5: 2.0}))
exercise = Exercise(cases, lambda table: {(key, key + 1): value for key, value in table.items()})""",
    ),
}


@pytest.fixture(scope="module")
def check(pristine, tmp_path_factory):
    course = pristine.copy_to(tmp_path_factory.mktemp("declared") / "course")
    for name, (reference, declaration) in EXERCISES.items():
        declare(course, name, reference, declaration)
    course.attnkit("release", OWN)
    assert "✓" in course.attnkit("verify", OWN)

    def run(name, body):
        notebook, path = course.released(OWN), course.root / "assignments" / OWN / "mine.ipynb"
        notebooks.cell(notebook, name).source = EXERCISES[name][0].split("\n")[0] + f"\n    {body}"
        nbformat.write(notebook, path)
        return json.loads(course.attnkit("check", path, "--json", status=1))["exercises"][name]

    return run


def test_a_memory_limit_holds_beside_a_property(check):
    result = check("shares", "return x / np.tile(x, (len(x), 1)).sum(axis=1)")
    counts = {group["title"]: (group["passed"], group["total"]) for group in result["groups"]}
    assert (counts["Sums, in little memory"], counts["Both"]) == ((0, 1), (2, 2))
    assert result["findings"][0]["id"] == "shares.slip.memory"


def test_strings_are_compared_and_one_language_is_enough(check):
    assert check("shout", "return ''.join(map(str.upper, word)), len(word)")["status"] == "passed"
    assert check("shout", "return word.lower(), len(word)")["findings"][0]["title"] == "小文字です"
    assert (
        "is `'xx?'`, and should be `'BC'`"
        in check("shout", "return 'x' * len(word) + '?', len(word)")["findings"][0]["title"]
    )
    assert check("shout", "return [ord(c) for c in word.upper()], len(word)")["status"] == "failed"


def test_keys_keep_their_type(check):
    assert check("follow", "return {(k, k + 1): table[k] for k in (5, 1)}")["status"] == "passed"
    assert check("follow", "return {str((k, k + 1)): table[k] for k in table}")["status"] == "failed"


def test_release_names_the_mistakes_that_no_longer_apply(course):
    path = course.root / "solutions" / FIRST / f"{FIRST}.ipynb"
    path.write_text(re.sub(r"\bexps\b", "grown", path.read_text()))
    told = course.attnkit("release", FIRST)
    assert "softmax.global-sum: its edit does not fit the reference function, which has no `exps.sum(axis=" in told
    assert len(set(re.findall(r"softmax\.([\w-]+): its edit", told))) >= 10


def test_a_reference_that_cannot_pass_is_not_released(course):
    declare(course, "square", "def square(x):\n    return x**2 + 1", GOOD)
    assert "square: the solution does not pass the hidden cases" in course.attnkit("release", OWN, status=2)
    assert not (course.root / "assignments" / OWN).exists()


GOOD = """def oracle(x):
    return x.square()
def cases(draw):
    x = draw.normal(3)
    yield Group.random(Case(x))
mistake = Mistake("doubled", {"x**2": "x*2"}, en=("a", "b"))
exercise = Exercise(cases, oracle, [mistake], hints=["h"])
"""


@pytest.fixture(scope="module")
def drafted(pristine, tmp_path_factory):
    course = pristine.copy_to(tmp_path_factory.mktemp("draft") / "course")
    declare(course, "square", "def square(x):\n    return x**2", GOOD)
    return course


@pytest.mark.parametrize(
    ("old", "new", "line", "advice"),
    [
        ("Group.random(Case(x))", "Case(x)", 5, "put each `Case` in a `Group`"),
        ("Group.random(", "Group('t', ", 5, "`Group.random(...)`"),
        ("Group.random(", "Group(", 7, "starts with its title"),
        ("(Case(x))", "([Case(x)])", 7, "unpack a list"),
        ("(Case(x))", "(x)", 7, "its own `Case(...)`"),
        ("Case(x)", "Case({1, 2})", 7, "holds a `set`"),
        ("Case(x)", "Case(x, x)", 7, "oracle() takes 1 positional"),
        ("Case(x)", "Case(x).sums_to(1, part=1)", 7, "no item 1"),
        ("Case(x)", "Case(x).sums_to(1, axis=2)", 7, "axis 2"),
        ("Case(x)", "Case(x).agrees_with(x)", 7, "`Case(...)`"),
        ("Case(x))", "Case(x), weight='2')", 7, "`weight`"),
        ("return x.square()", "x.square()", 3, "Give it a `return`"),
        ("x.square()", "x.astype(float)", 4, "AttributeError"),
        ("x.square()", "x.square(", 4, "SyntaxError"),
        ('{"x**2": "x*2"}', '"x*2"', 8, '{"old text": "new text"}'),
        ('en=("a", "b")', 'en=("a", 2)', 8, "what happened"),
        ('en=("a", "b")', 'near="max("', 8, "regular expression"),
        ('en=("a", "b")', 'fr="a"', 8, "'fr'"),
        ("[mistake]", "mistake", 9, "a list of `Mistake(...)`"),
        ('["h"]', '"h"', 9, "`hints` as a list"),
        ('["h"]', 'Text("h", "ヒント")', 9, "`hints` as a list"),
        ("exercise =", "excercise =", 9, "exercise = Exercise("),
    ],
)
def test_a_faulty_declaration_gives_its_file_its_line_and_advice(drafted, monkeypatch, old, new, line, advice):
    monkeypatch.setattr(sys, "path", sys.path[:])
    path = drafted.root / "solutions" / OWN / "exercises/square.py"
    path.write_text(HEAD + GOOD.replace(old, new))
    _declaration.cache_clear()
    with pytest.raises(KitError) as refusal:
        compile_assignment(Course(drafted.root), OWN, None)
    assert str(refusal.value).startswith(f"{path}, line {line}: ") and advice in str(refusal.value)


def test_a_mistake_without_words_and_words_without_a_mistake(course):
    declare(course, "square", "def square(x):\n    return x**2", GOOD.replace(', en=("a", "b")', ""))
    told = course.attnkit("release", OWN, status=2)
    assert "square.py, line 8" in told and "[square.mistakes.doubled]" in told
    path = course.root / "solutions" / OWN / "text/en.toml"
    path.parent.mkdir()
    path.write_text('[square.mistakes.doubled]\ntitle = "a"\nexplanaton = "b"')
    assert "nothing uses `square.mistakes.doubled.explanaton`" in course.attnkit("verify", OWN, status=1)
