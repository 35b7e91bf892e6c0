"""The class's report: what to teach again."""

import re
import statistics
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import quote

from autograder.course.folder import Course
from autograder.engine.model.released import ReleasedNotebook
from autograder.engine.model.result import Finding
from autograder.files import write_atomically
from autograder.gradebook.student_grade import StudentGrade
from autograder.reports.pages import render

_BINS = 10
_MAX_GROUPS = 40


@dataclass
class _Group:
    """Students who went wrong in the same way, with the shortest of their answers as the example."""

    exercise: str
    finding: Finding
    code: str
    author: StudentGrade
    students: list[str] = field(default_factory=list)

    def add(self, author: StudentGrade, finding: Finding, code: str) -> None:
        if self.students[-1:] != [author.student]:
            self.students.append(author.student)
        if (finding.line is None, len(code)) < (self.finding.line is None, len(self.code)):
            self.finding, self.code, self.author = finding, code, author

    def hide_author(self, lesson_words: set[str]) -> None:
        """People name variables after themselves. A Max keeps `np.max`, which gives nobody away."""
        own = {self.author.student, *_words(self.author.student), *_words(self.author.name)}
        telling = [word for word in own - lesson_words if len(word) > 2 or not word.isascii()]
        if not telling:
            return
        pattern = re.compile("|".join(map(re.escape, sorted(telling, key=len, reverse=True))), re.IGNORECASE)

        def hidden(text: str) -> str:
            return re.sub(r"\w+", lambda word: word[0] if word[0] in lesson_words else pattern.sub("…", word[0]), text)

        self.code = hidden(self.code)
        self.finding = replace(
            self.finding, title=hidden(self.finding.title), explanation=hidden(self.finding.explanation)
        )


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower())


def write_class_report(
    course: Course, released: ReleasedNotebook, grades: list[StudentGrade], is_anonymous: bool
) -> Path:
    name = released.assignment
    read = [(item, item.result) for item in grades if item.result and item.result.status == "graded"]
    scores = [grade.score_so_far for grade in grades if grade.status in ("graded", "unmarked")]
    named: dict[object, _Group] = {}
    unnamed: dict[object, _Group] = {}
    for grade, result in read:
        for exercise, answer in result.exercises.items():
            causes = [finding for finding in answer.findings if finding.kind == "cause"]
            for finding in causes or answer.findings[:1]:
                groups, key = (named, finding.id) if causes else (unnamed, answer.behaviour or finding.id)
                group = groups.setdefault((exercise, key), _Group(exercise, finding, answer.code, grade))
                group.add(grade, finding, answer.code)
    if is_anonymous:
        lesson_words = set(re.findall(r"[A-Za-z_]\w*", " ".join(cell.source for cell in course.lessons[name].cells)))
        for group in [*named.values(), *unnamed.values()]:
            group.hide_author(lesson_words)
    bins = Counter(min(_BINS - 1, max(0, int(_BINS * score / (released.max_score or 1)))) for score in scores)
    page = render(
        "classroom.html",
        course.words(),
        released=released,
        is_anonymous=is_anonymous,
        shows_titles=course.settings.feedback.reveal != "hint",
        statuses=Counter(grade.status for grade in grades),
        mean=statistics.fmean(scores) if scores else None,
        median=statistics.median(scores) if scores else None,
        bins=[bins[index] for index in range(_BINS)],
        graded=len(read),
        rates={
            item.name: Counter(result.scored[item.name].status for _, result in read)
            for item in released.items
            if item.kind in ("exercise", "test")
        },
        named=_ranked(named),
        unnamed=_ranked(unnamed),
        max_groups=_MAX_GROUPS,
        need_a_person=[(grade, reasons) for grade in grades if (reasons := grade.needs_a_person)],
        link=lambda student: (
            f"../feedback/{quote(student, safe='', errors='surrogateescape')}/{quote(name)}/{quote(name)}.html"
        ),
    )
    path = course.root / "reports" / (f"{name}.anonymous.html" if is_anonymous else f"{name}.html")
    write_atomically(path, page.encode())
    return path


def _ranked(groups: dict[object, _Group]) -> list[_Group]:
    return sorted(groups.values(), key=lambda group: -len(group.students))
