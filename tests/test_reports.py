"""What the reports say is true of those whom they name, and shows what people typed as they meant it."""

import html
import re

import pytest
from courses import FIRST, NO_KEEPDIMS
from gradebooks import grade, gradebook, mark

from autograder.engine.model.result import Finding
from autograder.reports.groups import Anonymiser
from autograder.reports.markdown import markdown_html

RETURNS = "def softmax(x, axis=-1):\n    return {}"


@pytest.fixture(scope="module")
def reported(pristine, tmp_path_factory):
    course = pristine.copy_to(tmp_path_factory.mktemp("reports") / "course")
    course.set(f"assignments.{FIRST}.points.why_scale", 2)
    answers = {
        "ann": NO_KEEPDIMS,
        "abe": NO_KEEPDIMS.replace("e = ", "top = ").replace("e / e", "top / top"),
        "overruled": NO_KEEPDIMS,
        "bob": RETURNS.format("frobnicate(x)"),
        "bea": RETURNS.format("frobnicate(x)"),
        "cy": RETURNS.format("squash(x)"),
        "dee": RETURNS.format("{'rows': x.sum(axis)}['Hanako 田中']"),
        "dan": RETURNS.format("x.sum(axis) + float('Hanako 田中')"),
        "doug": "def softmax(x, axis=-1):\n    raise ValueError(f'Hanako 田中 {x.shape[axis]}')",
    }
    for student, source in answers.items():
        course.submit(student, course.answered(softmax=source, why_scale=r"It grows as $\sqrt{d_k}$, **so** scale."))
    course.submit("cut", b"{")
    course.submit("marked-down", course.answered())
    grade(course, "attnkit")
    mark(course, "overruled", "test_softmax", 4)
    mark(course, "marked-down", "test_attention", 1)
    with gradebook(course) as database:
        database.update_or_create_student("overruled", first_name="Olga", last_name="Ruiz")
    grade(course, "nbgrader")
    course.report("bob").unlink()
    course.attnkit("report", FIRST)
    course.attnkit("report", FIRST, "--anonymous")
    return course


def text_of(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup.rpartition("</style>")[2])).split())


def class_report(course, kind=""):
    return (course.root / "reports" / f"{FIRST}{kind}.html").read_text()


def test_a_heading_is_true_of_all_whom_it_counts(reported):
    headings = [text_of(heading) for heading in re.findall("<h3>(.*?)</h3>", class_report(reported), re.DOTALL)]
    for words, count in (("frobnicate", 2), ("squash", 1), ("keepdims", 2)):
        assert [heading.endswith(f"{count} of 10") for heading in headings if words in heading] == [True]


def test_who_needs_a_person_comes_first_with_unmarked_answers_as_one_count(reported):
    top = text_of(class_report(reported)).partition("Mean")[0]
    assert "to mark in formgrader: 9." in top and "cut Unreadable" in top and "ann" not in top.split()


def test_only_reports_that_exist_are_linked(reported):
    links = re.findall(r'<a [^>]*href="([^"#]*)', class_report(reported))
    assert any("/bea/" in link for link in links)
    assert all((reported.root / "reports" / link).is_file() for link in links)


def test_the_anonymous_report_quotes_no_string(reported):
    named, anonymous = (text_of(class_report(reported, kind)) for kind in ("", ".anonymous"))
    assert all(word in named and word not in anonymous for word in ("Hanako", "田中"))
    assert "keepdims" in anonymous


@pytest.mark.parametrize("wording", [[], [{"id": "some.title", "facts": {"old": "w['Hanako']", "new": "x.sum(1)"}}]])
def test_nor_does_a_heading_of_this_version_or_the_first(wording):
    finding = Finding("cause", "softmax.edit.name", 2, title="`w['Hanako']` is not `x.sum(1)`", wording=wording)
    assert Anonymiser("x @ w").finding_text(finding.title, finding) == "`…` is not `x.sum(1)`"


def test_a_report_follows_the_instructors_mark_and_uses_the_gradebooks_name(reported):
    page = text_of(reported.report("overruled").read_text())
    assert "Ruiz Olga" in page and "softmax ✓ marked by your instructor 4 / 4" in page
    assert not re.search("Fix this first|not right yet|line 3|a mistake there", page)
    page = text_of(reported.report("marked-down").read_text())
    assert "attention ✗ marked by your instructor 1 / 5" in page and "Well done" not in page


def test_a_written_answer_shows_its_markdown_and_mathematics(reported):
    assert re.search("<msqrt>.*<msub>.*<strong>so</strong>", reported.report("ann").read_text())


@pytest.mark.parametrize(
    "text",
    [
        "$a_1$",
        "$$a_1$$",
        "so\n$$\na_1\n$$\nholds",
        r"\(a_1\)",
        "\\[a_1\\]",
        "分散は$a_1$です",
        "\\begin{align}\na_1 &= 2\n\\end{align}",
    ],
)
def test_mathematics_as_jupyter_takes_it(text):
    assert "<msub><mi>a</mi><mn>1</mn></msub>" in markdown_html(text)


@pytest.mark.parametrize(
    "text",
    [
        "q * k costs $5, or $6",
        r"$\frac{1}{$",
        "[a](https://example.org) ![b](b.png) <img src=x>",
        r"$\href{javascript:x}{y}$",
        "d_k and d_v",
    ],
)
def test_what_is_not_shown_as_meant_stays_as_typed(text):
    assert text_of(markdown_html(text)) == text


@pytest.mark.parametrize(
    "text",
    [r"$\text{<img src=x>}$", r'$\color{" onclick="x}{y}$', '```"><img src=x>\ncode\n```', "$" + "{" * 900 + "$"],
)
def test_no_markup_gets_through(text):
    assert not re.search(r'<img|onclick="', markdown_html(text))
