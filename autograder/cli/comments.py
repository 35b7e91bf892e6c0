"""What `attnkit export --feedback` tells each student."""

from autograder.course.folder import Course
from autograder.gradebook.assignment import AssignmentGradebook
from autograder.gradebook.returnable import withheld_reports
from autograder.gradebook.student_grade import StudentGrade
from autograder.lms.comments import Comments
from autograder.reports.comment import short_comment


def sheet_comments(course: Course, name: str, grades: list[StudentGrade], title: str | None) -> Comments:
    graded = [grade for grade in grades if grade.status == "graded"]
    with AssignmentGradebook(course, name) as gradebook:
        withheld = withheld_reports(gradebook, graded)
    texts = {grade.student: short_comment(course, grade) for grade in graded if grade.student not in withheld}
    return Comments(texts, withheld, course.private / f"{name}.comments", title)
