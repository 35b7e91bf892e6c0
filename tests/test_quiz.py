"""`attnkit quiz`. The key is checked by running what the sheet prints, apart from the code that wrote it."""

import re
from functools import cache
from html import unescape

import numpy as np
import pytest
from courses import FIRST
from labelled import built_in_course

from autograder.build.bundles import load_bundle
from autograder.build.questions import FaultyLine, Outputs, Shapes, printed
from autograder.build.quiz import QuestionBank
from autograder.engine.assess import Assessment
from autograder.engine.execute.executors import new_executor
from autograder.engine.notebook.program import Program

COURSE = built_in_course()


@cache
def bank_of(name):
    return QuestionBank.of(COURSE, name)


def solutions(name):
    namespace = {"np": np}
    for lesson in [*COURSE.prerequisites(name), COURSE.lessons[name]]:
        exec("\n".join(lesson.reference), namespace)
    return namespace


def pages(course):
    return [(course.root / "reports" / f"{FIRST}.{ending}.html").read_text() for ending in ("quiz", "quiz-key")]


def sheets(course):
    return re.findall(r"(?s)<article>.*?</article>", pages(course)[0])


@pytest.mark.parametrize("name", COURSE.lessons)
def test_a_class_gets_different_quizzes_of_three_exercises(name):
    quizzes = [bank_of(name).deal(f"s{number}") for number in range(100)]
    assert len(set(map(repr, quizzes))) >= 98
    assert {len({question.exercise for question in quiz}) for quiz in quizzes} == {3}


@pytest.mark.parametrize("name", COURSE.lessons)
def test_the_printed_code_fails_and_the_keys_line_mends_it(name):
    bundle = load_bundle(COURSE, name, hidden=False)
    asked = [question for student in "abc" for question in bank_of(name).deal(student) if type(question) is FaultyLine]
    assert asked
    with new_executor(bundle.rules.limits) as executor:
        for question in asked:
            lines = question.code.split("\n")
            lines[question.line - 1] = re.match(" *", lines[question.line - 1])[0] + question.right_line
            codes = (question.code, "\n".join(lines))
            verdicts = [Assessment(bundle, Program([code]), executor).passes(question.exercise) for code in codes]
            assert verdicts == [False, True], question


def test_arrays_of_the_printed_shapes_give_the_keys_shapes():
    asked = [item for item in bank_of(FIRST).questions if type(item) is Shapes and item.exercise != "attention"]
    assert len(asked) > 5
    for question in asked:
        namespace = solutions(FIRST)
        exec("\n".join(re.sub(r": (\(.*\))$", r" = np.ones(\1)", line) for line in question.given), namespace)
        header, *body = question.code.split("\n")
        for default in re.findall(r"(\w+)=([\w-]+)", header):
            namespace.setdefault(default[0], eval(default[1]))
        exec("if True:\n" + "\n".join(body).replace("return ", "result = "), namespace)
        assert {name: eval(name, namespace).shape for name in question.answers} == question.answers


@pytest.mark.parametrize("name", [FIRST, "09_tokenizer"])
def test_the_printed_arguments_give_the_printed_result(name):
    asked = [question for question in bank_of(name).questions if type(question) is Outputs]
    assert len(asked) > 5
    for question in asked:
        named = {}
        exec("\n".join(question.given), {}, named)
        if name == FIRST:
            named = {key: np.array(value) if isinstance(value, list) else value for key, value in named.items()}
        assert printed(solutions(name)[question.exercise](**named)) == question.right
        assert len({question.right, *(output for _, output in question.wrong)}) == 1 + len(question.wrong)


def test_the_keys_letters_match_the_sheet(course):
    course.attnkit("quiz", FIRST, "--copies", 1)
    sheet, key = pages(course)
    bank = QuestionBank(FIRST, type(COURSE)(course.root).seed, bank_of(FIRST).words, bank_of(FIRST).questions)
    outputs = dict(re.findall(r"(?s)<strong>([ABC])</strong><pre>(.*?)</pre>", sheet))
    titles = [
        unescape(re.sub("<.*?>", "", text)) for text in re.findall(r'<p><span class="blank"></span> (.*?)</p>', sheet)
    ]
    letters = re.search(r"<strong>([ABC], [ABC], [ABC])</strong>", key)[1].split(", ")
    assert dict(zip(titles, (unescape(outputs[letter]) for letter in letters), strict=True)) == {
        mistake.text(bank.words).replace("`", ""): output for mistake, output in bank.deal("#1")[-1].wrong
    }


def test_a_sheet_repeats_whoever_else_is_in_the_class_and_names_stay_text(course, tmp_path):
    (tmp_path / "class.csv").write_text("id,last_name\ns02,Lee &amp; Co\n")
    course.attnkit("roster", tmp_path / "class.csv")
    assert "1 sheet." in course.attnkit("quiz", FIRST)
    (alone,) = sheets(course)
    course.submit("s01", course.answered())
    assert "2 sheets." in course.attnkit("quiz", FIRST)
    assert sheets(course)[1] == alone
    assert all("Lee &amp;amp; Co" in page for page in pages(course))


def test_another_course_gets_other_quizzes():
    bank = bank_of(FIRST)
    assert QuestionBank(FIRST, "another seed", bank.words, bank.questions).deal("s01") != bank.deal("s01")


def test_it_is_in_the_courses_language_and_leaves_out_what_is_dropped(course):
    course.set("language", "ja")
    course.set(f"assignments.{FIRST}.drop", ["attention"])
    assert "30 sheets" in course.attnkit("quiz", FIRST)
    assert "誤りのある行" in pages(course)[0] and "<code>attention</code> " not in pages(course)[0]


def test_each_sheet_prints_on_a_page_of_its_own(course, browser):
    course.attnkit("quiz", FIRST, "--copies", 12)
    page = browser.new_page()
    page.goto((course.root / "reports" / f"{FIRST}.quiz.html").as_uri())
    assert len(re.findall(rb"/Type\s*/Page\b", page.pdf(format="A4"))) == 12
