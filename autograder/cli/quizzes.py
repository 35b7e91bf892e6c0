"""The work of `quiz`."""

from autograder.build.quiz import QuestionBank
from autograder.cli.grading import nearby, show
from autograder.course.folder import Course
from autograder.engine.terminal import counted
from autograder.gradebook.roster import read_roster
from autograder.gradebook.submission import submitters
from autograder.reports.quiz import write_quiz

_USUAL_COPIES = 30


def run_quiz(assignment: str, copies: int | None) -> None:
    course = Course.here()
    name = course.assignment(assignment)
    names = {} if copies else _class_of(course, name)
    names = names or {f"#{number}": "" for number in range(1, (copies or _USUAL_COPIES) + 1)}
    quiz, key = write_quiz(QuestionBank.of(course, name), names, course.reports)
    show([f"Wrote {nearby(quiz)}: {counted(len(names), 'sheet')}. Print it from a browser.", f"Wrote {nearby(key)}"])


def _class_of(course: Course, name: str) -> dict[str, str]:
    names = dict.fromkeys(submitters(course.submitted, name), "")
    for person in read_roster(course):
        names[person.id] = " ".join(filter(None, (person.last_name, person.first_name)))
    return dict(sorted(names.items()))
