"""A report in a few sentences, for an LMS's box of comments."""

from autograder.course.folder import Course
from autograder.engine.html import prose
from autograder.engine.model.enums import Status
from autograder.engine.model.released import Item
from autograder.engine.words import Words
from autograder.gradebook.student_grade import StudentGrade
from autograder.reports.pages import points
from autograder.reports.student import first_to_fix


def short_comment(course: Course, grade: StudentGrade) -> str:
    """One line of HTML. It starts with a tag, so no spreadsheet takes it for a formula."""
    assert grade.result
    words, late = course.words(), grade.late
    score = [words.say("report.scored", score=points(grade.total), maximum=points(grade.released.max_score))]
    if late.percent:
        key = "report.cut-off" if late.is_cut_off else "report.late"
        score.append(words.say(key, days=late.days, percent=points(late.percent), points=points(grade.penalty)))
    paragraphs = [words.join(score)]
    if item := first_to_fix(grade):
        paragraphs.append(f"{words.say('report.first')}: {_what_is_wrong(grade, item, words)}")
    elif grade.result.scored:
        paragraphs.append(words.say("report.all-passed"))
    text = " ".join(f"<p>{prose(' '.join(paragraph.split()))}</p>" for paragraph in paragraphs)
    return text.encode(errors="replace").decode()


def _what_is_wrong(grade: StudentGrade, item: Item, words: Words) -> str:
    assert grade.result
    outcome = grade.result.scored[item.name]
    if outcome.status != grade.verdict(item):  # what the tests found would contradict the mark
        return f"{item.name} — {words.say('report.manual')}"
    if outcome.status == Status.NOT_ATTEMPTED:
        return f"{item.name} — {words.say('report.not-attempted')}"
    return outcome.findings[0].message if outcome.findings else item.name
