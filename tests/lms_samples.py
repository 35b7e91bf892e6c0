"""Made-up downloads and grade sheets in the shapes that Canvas and Moodle give them."""

import csv
import io
import json
import warnings
import zipfile

ASSIGNMENT = "01_self_attention"
PEOPLE = {"101": "Doe, Jane", "102": "山田 太郎", "103": "Müller, Jörg"}
MOODLE_WORDS = {
    "en": (
        "Identifier,Full name,Email address,Status,Grade,Maximum Grade,Grade can be changed,"
        "Last modified (submission),Last modified (grade),Feedback comments",
        "Participant ",
    ),
    "ja": (
        "ID,フルネーム,メールアドレス,ステータス,評点,最大評点,評点変更可,"
        "最終更新日時 (提出),最終更新日時 (評定),フィードバックコメント",
        "参加者",
    ),
    # Stands for a language whose titles the kit does not know.
    "nl": (
        "Identificatie,Volledige naam,E-mailadres,Status,Cijfer,Maximumcijfer,Cijfer kan gewijzigd worden,"
        "Laatst gewijzigd (inzending),Laatst gewijzigd (cijfer),Feedback",
        "Deelnemer",
    ),
}


def notebook(source="pass", assignment=ASSIGNMENT):
    """The bytes of a notebook with one cell; `assignment=None` leaves out the kit's metadata."""
    cell = {"cell_type": "code", "id": "a", "metadata": {}, "source": source, "outputs": [], "execution_count": None}
    metadata = {"attnkit": {"assignment": assignment}} if assignment else {}
    return json.dumps({"cells": [cell], "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}).encode()


def zip_bytes(files, name_encoding=None):
    """A zip of {name: bytes} or of pairs. With `name_encoding`, names lack the UTF-8 flag, as on Windows and macOS."""

    class UnflaggedInfo(zipfile.ZipInfo):
        def _encodeFilenameFlags(self):
            return self.filename.encode(name_encoding), self.flag_bits

    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive, warnings.catch_warnings(action="ignore"):
        for name, data in files.items() if isinstance(files, dict) else files:
            info = (UnflaggedInfo if name_encoding else zipfile.ZipInfo)(name) if isinstance(name, str) else name
            archive.writestr(info, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def write_zip(path, files, name_encoding=None):
    path.write_bytes(zip_bytes(files, name_encoding))
    return path


def write_folder(path, files):
    for name, data in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(data)
    return path


def canvas_files(notebooks, people=PEOPLE, late=(), assignment=ASSIGNMENT, first_attachment=9001):
    """{user id: notebook bytes} under Canvas's names, for `write_zip` or `write_folder`."""
    files = {}
    for attachment, (user, data) in enumerate(notebooks.items(), first_attachment):
        name = "".join(filter(str.isalnum, people[user].lower())) + ("_LATE" if user in late else "")
        files[f"{name}_{user}_{attachment}_{assignment}.ipynb"] = data
    return files


def moodle_files(notebooks, people=PEOPLE, flat=False, assignment=ASSIGNMENT):
    """{participant id: notebook bytes} under Moodle's names, for `write_zip` or `write_folder`."""
    return {
        f"{people[user]}_{user}_assignsubmission_file{'_' if flat else '/'}{assignment}.ipynb": data
        for user, data in notebooks.items()
    }


def canvas_sheet(people=PEOPLE, title=ASSIGNMENT, points="100.00", cells=None):
    """The rows of a gradebook export. The assignment is column 6; `cells` is what it already holds, by user id."""
    return [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Quiz (76)", f"{title} (77)", "Current Score"],
        ["", "", "", "", "", "", "Manual Posting", ""],
        ["    Points Possible", "", "", "", "", "5", points, "(read only)"],
        *(
            [name, user, f"S{user}", f"login{user}", "A", "4", (cells or {}).get(user, ""), "80"]
            for user, name in people.items()
        ),
    ]


def moodle_sheet(people=PEOPLE, language="en", maximum="100.00", cells=None):
    """The rows of a grading worksheet. The grade is column 4; `cells` is what it already holds, by participant id."""
    header, participant = MOODLE_WORDS[language]
    rows = [header.split(",")]
    for user, name in people.items():
        person = [f"{participant}{user}", name, f"u{user}@example.org", "Submitted"]
        rows.append([*person, (cells or {}).get(user, ""), maximum, "Yes", "Monday, 6 April 2026, 9:00 AM", "-", ""])
    return rows


def write_sheet(path, rows, encoding="utf-8", separator=",", line_end="\n", quoting=csv.QUOTE_MINIMAL):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=line_end, quoting=quoting).writerows(rows)
    path.write_bytes(text.getvalue().encode(encoding))
    return path


def read_sheet(path, encoding="utf-8-sig", separator=","):
    return list(csv.reader(io.StringIO(path.read_bytes().decode(encoding), newline=""), delimiter=separator))


def worksheet(people, language="en", teams=None, times=None):
    """A grading worksheet with ID numbers. `people` is {participant: (name, ID number)}; the grade is column -6."""
    header, participant = MOODLE_WORDS[language]
    titles = header.split(",")
    number, team = {"en": ("ID number", "Group"), "ja": ("IDナンバー", "グループ"), "nl": ("ID-nummer", "Groep")}[
        language
    ]
    rows = [[*titles[:2], number, *titles[2:4], *([team] if teams else []), *titles[4:]]]
    for user, (name, id) in people.items():
        person = [f"{participant}{user}", name, id, f"{id.lower()}@example.org", "Submitted"]
        rows.append(
            [*person, *([teams[user]] if teams else []), "", "100.00", "Yes", (times or {}).get(user, "-"), "-", ""]
        )
    return rows
