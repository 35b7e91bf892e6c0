"""The column of feedback comments in Moodle's grading worksheet."""

import html
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from autograder.engine.terminal import counted, printable
from autograder.errors import KitError
from autograder.files import digest, read_text, write_atomically
from autograder.lms.cells import folded
from autograder.lms.layout import Sheet, titled
from autograder.lms.table import Row

_TITLES = ("feedback comments", "フィードバックコメント")
_EMPTY = re.compile(r"(</?p\b[^>]*>|<br\s*/?>|&nbsp;|\s)*")  # what Moodle's editor saves when nothing is typed


@dataclass(frozen=True)
class Comments:
    texts: Mapping[str, str]
    """HTML, by student."""
    withheld: Mapping[str, str]
    """By student, why there is none."""
    written: Path
    """Holds a fingerprint of each comment that the kit has written. Any other is a teacher's."""
    title: str | None = None


@dataclass
class Commented:
    column: int
    title: str
    values: dict[Row, str] = field(default_factory=dict)
    left: list[str] = field(default_factory=list)

    def lines(self) -> list[str]:
        count = sum(map(bool, self.values.values()))
        lines = [f"Wrote {counted(count, 'comment')} in the column '{self.title}'."]
        return [*lines, "No comment written:", *(f"  {line}" for line in self.left)] if self.left else lines


def fill_comments(
    sheet: Sheet, comments: Comments, students: Mapping[Row, str], graded: Collection[str], grade_column: int
) -> Commented:
    """A comment goes beside each grade that was filled in. One of the kit's that no longer holds is removed."""
    column = _find_column(sheet, comments.title, grade_column)
    result = Commented(column, sheet.header[column])
    written = set(read_text(comments.written).split()) if comments.written.exists() else set()
    for row, student in students.items():
        old, new = row[column], comments.texts.get(student, "") if student in graded else ""
        is_ours = _fingerprint(old) in written
        if new and (is_ours or _EMPTY.fullmatch(old)):
            result.values[row] = new.encode(sheet.file.encoding, "xmlcharrefreplace").decode(sheet.file.encoding)
            # Some versions of Moodle leave the tags out of the next download.
            written |= {_fingerprint(new), _fingerprint(re.sub(r"<[^>]*>", "", new))}
        elif new:
            result.left.append(f"{student}: Someone wrote or edited the comment there, so it stays. Check its score.")
        elif is_ours:
            result.values[row] = ""
            result.left.append(f"{student}: The kit's earlier comment may no longer hold, and was removed.")
        if student in graded and student in comments.withheld:
            result.left.append(f"{student}: {comments.withheld[student]}")
    write_atomically(comments.written, "\n".join(sorted(written)).encode())
    return result


def _fingerprint(comment: str) -> str:
    return digest("".join(html.unescape(comment).split()))


def _find_column(sheet: Sheet, title: str | None, grade_column: int) -> int:
    if sheet.lms != "moodle":
        raise KitError(
            f"--feedback fills a column of Moodle's grading worksheet, and {sheet.path} is not one. "
            "Leave it out, and send the reports with `attnkit return`."
        )
    taken = (*sheet.id_columns, *sheet.name_columns, sheet.maximum_column, grade_column)
    titles = _TITLES if title is None else [folded(title.replace("_", " "))]
    found = [column for column in titled(sheet.header, titles) if column not in taken]
    if len(found) == 1:
        return found[0]
    problem = f"has {len(found) or 'no'} columns titled '{title or 'Feedback comments'}' that can take comments"
    raise KitError(
        printable(
            f"{sheet.path} {problem}. Turn on 'Feedback comments' among the assignment's feedback types and download "
            f"the worksheet again, or name the column with --feedback-column. The last is '{sheet.header.cells[-1]}'."
        )
    )
