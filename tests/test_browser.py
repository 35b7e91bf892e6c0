"""The reports and the real formgrader, in Chromium."""

import json
import re
from pathlib import Path
from urllib.parse import unquote

import notebooks
import pytest
from browsing import DESKTOP, PHONE, jupyter_server, new_tab, visit
from courses import FIRST, NO_KEEPDIMS
from gradebooks import configure, exported, full_marks, grade, gradebook
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output, new_raw_cell
from playwright.sync_api import expect

TAG = "<img id=planted src=x onerror=window.planted=1>"  # also fits in a file name
MARKUP = (
    f'"></pre></textarea></script>{TAG}<script>window.planted=1</script> [a](javascript:planted=1) $\\href{{x}}{{y}}$'
)
ODD_ID = f'">{TAG}'
SIGNED = """def softmax(x, axis=-1):  # by Hanako Tanaka
    '''20271234 田中'''
    number = 20271234
    return np.abs(tanaka_values) ** 0.3
"""
UNNAMED = "def softmax(x, axis=-1):\n    return np.cos(x).cumsum(axis) * np.tanh(x) + 7  # " + "long " * 40


def with_markup(course):
    softmax = f"def softmax(x, axis=-1):  # {MARKUP}\n    return float({MARKUP!r})"
    notebook = course.answered(softmax=softmax, why_scale=MARKUP)
    html = new_output("display_data", {"text/html": MARKUP, "application/javascript": "window.planted=1"})
    notebooks.cell(notebook, "test_softmax").outputs = [html]
    notebook.cells[0].source = MARKUP
    notebook.metadata.title = MARKUP
    foreign = new_markdown_cell(MARKUP, metadata={"nbgrader": {"grade_id": TAG}, "tags": [TAG]})
    notebook.cells += [foreign, new_raw_cell(MARKUP), new_code_cell(f"# {MARKUP}", outputs=[html])]
    return notebook


def make_class(pristine, folder, language):
    course = pristine.copy_to(folder / "course")
    course.set("language", language)
    course.set(f"assignments.{FIRST}.points.why_scale", 2)
    course.attnkit("release", FIRST)
    course.submit("right-rita", course.answered(why_scale="The variance grows with d_k."))
    for student in ("keepdims-ken", "keepdims-kim"):
        course.submit(student, course.answered(softmax=NO_KEEPDIMS))
    course.submit("stub-sam", course.released())
    course.submit("cut-carl", b"{")
    course.submit("odd-olga", course.answered(softmax=UNNAMED))
    for student, name, notebook in (
        ("20271234", "Hanako Tanaka 田中", course.answered(softmax=SIGNED)),
        ("markup-mal", MARKUP, with_markup(course)),
        (ODD_ID, "", with_markup(course)),
    ):
        path = course.submit(student, notebook, filename=f"{TAG}.ipynb")
        path.with_name("submission.json").write_text(json.dumps({"name": name}))
    course.attnkit("grade", FIRST, "--jobs", 1)
    course.attnkit("report", FIRST)
    course.attnkit("report", FIRST, "--anonymous")
    return course


@pytest.fixture(scope="module")
def classes(pristine, tmp_path_factory):
    return {language: make_class(pristine, tmp_path_factory.mktemp(language), language) for language in ("en", "ja")}


@pytest.fixture
def tab(browser):
    with new_tab(browser) as tab:
        yield tab


@pytest.mark.parametrize(("language", "heading"), [("en", "softmax, line 3"), ("ja", "softmax の 3 行目")])
def test_a_students_report(classes, tab, language, heading):
    for size, media in ((DESKTOP, "screen"), (PHONE, "screen"), (DESKTOP, "print")):
        tab.page.emulate_media(media=media)
        page = tab.open(classes[language].report("keepdims-ken"), size)
        first = page.locator("section").first
        assert heading in first.inner_text() and "keepdims" in first.locator(".ak-finding").first.inner_text()
        assert first.locator(".ak-marked").inner_text().strip() == "return e / e.sum(axis=axis)"
        assert (
            first.locator("table.ak-heat:visible").count() == 3 and "✗" in first.locator(".ak-wrong").first.inner_text()
        )
        assert page.locator("html").get_attribute("lang") == language
        tab.assert_sound()
    assert page.pdf().startswith(b"%PDF")


@pytest.mark.parametrize("language", ["en", "ja"])
def test_every_page_fits_a_phone_and_runs_nobodys_markup(classes, tab, language):
    root = classes[language].root
    pages = [*root.glob("feedback/*/*/*.html"), *root.glob("reports/*.html")]
    assert len(pages) == 11
    for path in pages:
        tab.open(path, PHONE).evaluate("document.querySelectorAll('details').forEach(item => item.open = true)")
        tab.assert_sound()
        assert not re.search(
            r"\{\w+\}|\b(class|person|report)\.[a-z]", tab.page.inner_text("body").replace("{x}{y}", "")
        )
    text = tab.open(classes[language].report("markup-mal")).inner_text("body")
    assert text.count(MARKUP) >= 3 and f"{TAG}.ipynb" in text


def test_the_class_report_ranks_mistakes_and_links_to_reports(classes, tab):
    page = tab.open(classes["en"].root / "reports" / f"{FIRST}.html")
    tab.assert_sound()
    assert "Unreadable" in page.locator("tr", has_text="cut-carl").inner_text()
    assert "np.cos" in page.locator("h2:has-text('without a name') ~ section", has_text="odd-olga").inner_text()
    links = page.locator("a").evaluate_all("links => links.map(link => link.pathname)")
    assert links and all(Path(unquote(link)).is_file() for link in links)
    counts = [int(re.search(r"(\d+) of 8$", text)[1]) for text in page.locator("#mistakes h3").all_inner_texts()]
    assert counts == sorted(counts, reverse=True)
    group = page.locator("#mistakes section", has_text="keepdims-kim")
    assert "keepdims" in group.locator("h3").inner_text() and "2 of 8" in group.locator("h3").inner_text()
    group.get_by_role("link", name="keepdims-kim").click()
    page.wait_for_url("**/keepdims-kim/**")
    assert "softmax, line 3" in page.inner_text("body")


@pytest.mark.parametrize("language", ["en", "ja"])
def test_the_anonymous_report_shows_no_id_or_name(classes, language):
    root = classes[language].root
    named, anonymous = ((root / "reports" / f"{FIRST}{kind}.html").read_text().lower() for kind in ("", ".anonymous"))
    for word in ("-ken", "-kim", "carl", "olga", "-mal", "20271234", "hanako", "tanaka", "田中"):
        assert word in named and word not in anonymous
    assert (
        "rita" not in anonymous and "feedback/" not in anonymous and "keepdims" in anonymous and "_values" in anonymous
    )


@pytest.fixture(scope="module")
def formgrader(classes, tmp_path_factory):
    folder = tmp_path_factory.mktemp("formgrader")
    course = classes["en"].copy_to(folder / "course")
    configure(course, f"c.Exchange.root = {str(folder / 'exchange')!r}")
    with jupyter_server(course) as server:
        yield server


def submission_pages(course):
    with gradebook(course) as database:
        return {item.student.id: f"submissions/{item.id}/" for item in database.notebook_submissions(FIRST, FIRST)}


def test_students_markup_is_inert_in_formgrader(formgrader, tab):
    pages = submission_pages(formgrader[0])
    assert visit(tab, formgrader, pages["markup-mal"])
    assert tab.page.inner_text("body").count(MARKUP) >= 4
    tab.assert_inert()
    (odd,) = (student for student in pages if "planted" in student)
    lists = [f"gradebook/{FIRST}/{FIRST}", f"manage_submissions/{FIRST}", "manage_students"]
    for path in (pages[odd], *lists, f"manage_students/{odd}", f"manage_students/{odd}/{FIRST}"):
        assert visit(tab, formgrader, path) == (path != pages[odd])
        tab.assert_inert()


def test_a_mark_saved_in_formgrader_survives_and_shows(formgrader, tab):
    course, page, comment = formgrader[0], tab.page, "Say how fast it grows. <b>よい</b>"
    assert exported(course)["right-rita"]["status"] == "unmarked"
    address = submission_pages(course)["right-rita"]
    visit(tab, formgrader, address)
    assert "The variance grows with d_k." in page.inner_text("body")
    for field_id, text in (("why_scale", "1.5"), ("why_scale-comment", comment)):
        with page.expect_response(lambda response: response.request.method == "PUT" and response.ok):
            page.fill(f"#{field_id}", text)
            page.locator(f"#{field_id}").blur()

    # First with formgrader's own button, then from a terminal while formgrader stays open.
    visit(tab, formgrader, f"manage_submissions/{FIRST}")
    with page.expect_response("**/right-rita/autograde") as answer:
        page.locator("tr", has_text="right-rita").locator(".autograde a").click()
    assert answer.value.json()["success"] and "1 graded" in answer.value.json()["log"]
    course.set(f"assignments.{FIRST}.points.softmax", 10)
    assert "right-rita: " in grade(course, "attnkit")

    visit(tab, formgrader, address)
    expect(page.locator("#why_scale")).to_have_value("1.5")
    expect(page.locator("#test_softmax")).to_have_attribute("placeholder", "10")
    row = exported(course)["right-rita"]
    assert (row["status"], row["why_scale"], float(row["total"])) == ("graded", "1.5", full_marks(course) - 0.5)
    tab.home = "file://"
    section = tab.open(course.report("right-rita")).inner_text("#why_scale")
    assert "1.5 / 2" in section and comment in section
