"""A course that version 1.0.0 made and graded, with what that version exported and said about it in `said/`.

It is Japanese, and was collected from `canvas.zip`. Students 101 and 102 have manual marks and comments, 103 has extra
credit, 104 saved in CP932 and awaits a mark, 105 is unreadable, 106 has an extension, and 107 changed nothing.
`09_modern` is the instructor's own, with its words inside the declaration.
"""

import tarfile
from pathlib import Path

from courses import CourseFolder

OWN = "09_modern"


def unpack_frozen_course(folder):
    with tarfile.open(Path(__file__).parent / "released" / "course-1.0.0.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return CourseFolder(folder / "course")
