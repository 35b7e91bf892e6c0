"""The gradebook on PostgreSQL. ATTNKIT_TEST_POSTGRES is the URL of a superuser on the `postgres` database."""

import os
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest
from courses import FIRST, NO_KEEPDIMS
from gradebooks import configure, exported, full_marks, grade, gradebook, mark, nbgrader_export, points, totals
from sqlalchemy import create_engine, make_url, text

from autograder.course.folder import Course
from autograder.engine.model.result import Result
from autograder.gradebook.assignment import AssignmentGradebook


@pytest.fixture
def on_postgres(course, needs):
    url = make_url(needs(os.environ.get("ATTNKIT_TEST_POSTGRES"), "ATTNKIT_TEST_POSTGRES is not set"))
    url, name = url.set(drivername="postgresql+psycopg"), f"attnkit_{uuid.uuid4().hex}"
    server = create_engine(url, isolation_level="AUTOCOMMIT")
    with server.connect() as connection:
        connection.execute(text(f"CREATE DATABASE {name} ENCODING 'UTF8' TEMPLATE template0"))
        (course.root / "gradebook.db").unlink()
        configure(course, f"c.CourseDirectory.db_url = {url.set(database=name).render_as_string(False)!r}")
        yield course
        connection.execute(text(f"DROP DATABASE {name} WITH (FORCE)"))
    server.dispose()


def test_a_term(on_postgres):
    course, own = on_postgres, f"assignments.{FIRST}"
    automatic = full_marks(course)
    course.set(f"{own}.points.why_scale", 2)
    course.submit("山田 太郎", course.answered(why_scale="分散が大きくなるから。"))
    course.submit("bob", course.answered(softmax=NO_KEEPDIMS))
    course.submit("n" * 200, b"{")
    assert "3 graded" in grade(course, "attnkit")
    assert [row["status"] for row in exported(course).values()] == ["graded", "unreadable", "unmarked"]

    mark(course, "山田 太郎", "why_scale", 1.5, "よい説明です。")
    course.set(f"{own}.drop", ["self_attention"])
    course.set(f"{own}.due", datetime(2027, 4, 20, 12))
    course.set("late.percent_per_day", 50)
    timestamp = course.submit("bob", course.answered()).with_name("timestamp.txt")
    timestamp.write_text("2027-04-20 13:00:00 UTC")
    with gradebook(course) as formgrader:  # it keeps a transaction open
        assert len(formgrader.students) == 3
        assert "Grade moved: bob" in grade(course, "nbgrader")

    left = automatic - points(course)["self_attention"]
    expected = {"山田 太郎": left + 1.5, "bob": left / 2}
    assert totals(course).items() >= expected.items()
    rows = nbgrader_export(course)
    assert {student: float(rows[FIRST, student]["score"]) for student in expected} == expected
    assert "よい説明です。" in course.report("山田 太郎").read_text()
    course.attnkit("report", FIRST)
    assert not (course.root / "gradebook.db").exists()


def test_runs_on_two_assignments_may_enter_the_same_students(on_postgres):
    course, names = Course(on_postgres.root), [FIRST, "02_multi_head"]
    students = [f"s{number}" for number in range(20)]
    with (
        AssignmentGradebook(course, names[0]) as first,
        AssignmentGradebook(course, names[1]) as second,
        ThreadPoolExecutor(2) as threads,
    ):
        first.register()
        second.register()

        def record(database, student):
            try:
                database.record({student: Result(student, database.released.assignment, "unreadable")})
            finally:
                database.close()

        for student in students:
            list(threads.map(record, (first, second), [student] * 2))
    assert [sorted(totals(on_postgres, name)) for name in names] == [sorted(students)] * 2


def test_a_missing_database_is_explained(on_postgres):
    configure(on_postgres, "c.CourseDirectory.db_url = c.CourseDirectory.db_url.replace('attnkit_', 'absent_')")
    on_postgres.submit("ann", on_postgres.released())
    told = on_postgres.attnkit("grade", FIRST, status=2)
    assert "does not exist" in told and "CourseDirectory.db_url" in told
