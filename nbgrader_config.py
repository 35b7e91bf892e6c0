"""nbgrader's configuration for this course. Points, limits and due dates are in grading.toml."""

from autograder.hooks import configure

c = get_config()  # noqa: F821
configure(c, __file__)

# Your own nbgrader settings go below.
c.CourseDirectory.course_id = "attention-kit"
# c.Exchange.root = "/srv/nbgrader/exchange"
# c.CourseDirectory.db_url = "postgresql+psycopg://user@localhost/gradebook"
