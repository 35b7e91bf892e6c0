"""The printable quizzes of a class, and their key."""

from collections.abc import Mapping
from pathlib import Path

from autograder.build.questions import FaultyLine, Outputs, Shapes
from autograder.build.quiz import Question, QuestionBank
from autograder.engine.words import Message
from autograder.files import write_atomically
from autograder.reports.pages import render

_LETTERS = "ABC"


def write_quiz(bank: QuestionBank, names: Mapping[str, str], folder: Path) -> list[Path]:
    """`names` has each student's name by id. Returns the quiz and the key."""
    sheets = [(student, name, bank.deal(student)) for student, name in names.items()]

    def matches(question: Outputs) -> list[tuple[str, str]]:
        """Each mistake's title with its output's letter. The titles are sorted, so their order says nothing."""
        return sorted((title(mistake), letter) for (mistake, _), letter in zip(question.wrong, _LETTERS, strict=True))

    def title(mistake: Message) -> str:
        return mistake.text(bank.words)

    def kind(question: Question) -> str:
        return {FaultyLine: "line", Shapes: "shapes", Outputs: "outputs"}[type(question)]

    values = {"assignment": bank.assignment, "sheets": sheets, "letters": _LETTERS}
    paths = [folder / f"{bank.assignment}.{ending}.html" for ending in ("quiz", "quiz-key")]
    for path, template in zip(paths, ("quiz.html", "quiz_key.html"), strict=True):
        page = render(template, bank.words, **values, matches=matches, title=title, kind=kind)
        write_atomically(path, page.encode())
    return paths
