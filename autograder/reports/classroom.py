"""The class's report: what to teach again."""

import statistics
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

from autograder.course.folder import Course
from autograder.engine.result import ExerciseResult, Finding
from autograder.files import write_atomically
from autograder.grading.standing import Standing
from autograder.grading.template import Template
from autograder.reports.pages import render

_BINS = 10
_MAX_GROUPS = 40


@dataclass
class _Group:
    """Students who went wrong in the same way, with the shortest of their answers as the example."""

    exercise: str
    finding: Finding
    answer: ExerciseResult
    students: list[str] = field(default_factory=list)

    def add(self, student: str, finding: Finding, answer: ExerciseResult) -> None:
        if self.students[-1:] != [student]:
            self.students.append(student)
        if (finding.line is None, len(answer.code)) < (self.finding.line is None, len(self.answer.code)):
            self.finding, self.answer = finding, answer


def write_class_report(course: Course, template: Template, standings: list[Standing], is_anonymous: bool) -> Path:
    name = template.assignment
    results = [standing.result for standing in standings if standing.result and standing.result.status == "graded"]
    scores = [standing.score_so_far for standing in standings if standing.status in ("graded", "unmarked")]
    named: dict[object, _Group] = {}
    unnamed: dict[object, _Group] = {}
    for result in results:
        for exercise, answer in result.exercises.items():
            causes = [finding for finding in answer.findings if finding.kind == "cause"]
            for finding in causes or answer.findings[:1]:
                groups, key = (named, finding.id) if causes else (unnamed, answer.behaviour or finding.id)
                groups.setdefault((exercise, key), _Group(exercise, finding, answer)).add(
                    result.student, finding, answer
                )
    bins = Counter(min(_BINS - 1, max(0, int(_BINS * score / (template.max_score or 1)))) for score in scores)
    page = render(
        "classroom.html",
        course.settings.language,
        template=template,
        is_anonymous=is_anonymous,
        shows_titles=course.settings.feedback.reveal != "hint",
        statuses=Counter(standing.status for standing in standings),
        mean=statistics.fmean(scores) if scores else None,
        median=statistics.median(scores) if scores else None,
        bins=[bins[index] for index in range(_BINS)],
        graded=len(results),
        rates={
            item.name: Counter(result.scored[item.name].status for result in results)
            for item in template.items
            if item.kind in ("exercise", "test")
        },
        named=_ranked(named),
        unnamed=_ranked(unnamed),
        max_groups=_MAX_GROUPS,
        need_a_person=[(standing, reasons) for standing in standings if (reasons := standing.needs_a_person)],
        link=lambda student: (
            f"../feedback/{quote(student, safe='', errors='surrogateescape')}/{quote(name)}/{quote(name)}.html"
        ),
    )
    path = course.root / "reports" / f"{name}{'.anonymous' * is_anonymous}.html"
    write_atomically(path, page.encode())
    return path


def _ranked(groups: dict[object, _Group]) -> list[_Group]:
    return sorted(groups.values(), key=lambda group: -len(group.students))
