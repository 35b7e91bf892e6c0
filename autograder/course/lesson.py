"""One assignment's source: the notebook in `solutions/` and the declarations beside it."""

import ast
import json
import math
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from autograder.course.pictures import is_only_a_picture, pictures_in
from autograder.course.texts import LANGUAGE_CODE, language_files, read_texts
from autograder.engine.model.released import check_cell_of, grade_id
from autograder.engine.notebook.normalise import program_of
from autograder.engine.notebook.program import Program
from autograder.engine.notebook.read import Cell, Unreadable, parse_notebook
from autograder.engine.words import Words
from autograder.errors import KitError
from autograder.exercise_checks import is_list_of
from autograder.files import digest_of_files, read_text

DECLARATIONS = "exercises"
MAX_DIFFICULTY = 3
_TAGGED_COMMENT = re.compile(rf"^[ \t]*# {LANGUAGE_CODE.pattern}:.*\n", re.MULTILINE)


@dataclass(frozen=True)
class Estimate:
    """What an answer asks of a student, in its author's opinion."""

    difficulty: int | None = None
    minutes: int | None = None


@dataclass
class Lesson:
    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def path(self) -> Path:
        return self.folder / f"{self.name}.ipynb"

    @cached_property
    def cells(self) -> list[Cell]:
        try:
            return parse_notebook(self.text).cells
        except Unreadable as error:
            raise KitError(f"{self.path}: {error.reason.text(Words()).partition('. ')[0]}.") from None

    @cached_property
    def text(self) -> str:
        return read_text(self.path)

    @cached_property
    def needs(self) -> list[str]:
        """The assignments whose answers this one may call."""
        self.cells  # noqa: B018  (says why, if the file cannot be read)
        own = json.loads(self.text, strict=False).get("metadata", {}).get("attnkit", {})
        needs = own.get("needs", []) if isinstance(own, dict) else None
        if not isinstance(needs, list) or not all(isinstance(name, str) for name in needs):
            raise KitError(f'{self.path}: write its metadata as "attnkit": {{"needs": ["01_self_attention"]}}.')
        return needs

    @cached_property
    def _cell_metadata(self) -> dict[str, Any]:
        """What each cell has under `attnkit`, by `grade_id`."""
        self.cells  # noqa: B018  (says why, if the file cannot be read)
        cells = [cell for cell in json.loads(self.text, strict=False).get("cells", []) if grade_id(cell)]
        return {str(grade_id(cell)): own for cell in cells if (own := cell["metadata"].get("attnkit")) is not None}

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        """By `grade_id`."""
        estimates = {}
        for label, own in self._cell_metadata.items():
            if isinstance(own, dict):
                own = {key: value for key, value in own.items() if key != "teaches"}
            if not _is_estimate(own):
                raise KitError(
                    f'{self.path}: the metadata of the cell `{label}` has "attnkit": {json.dumps(own)[:80]}. '
                    f'Write it as {{"difficulty": 2, "minutes": 15}}, with whole numbers: a difficulty from 1 to '
                    f"{MAX_DIFFICULTY}, and at least 1 minute. Either may be left out."
                )
            estimates[label] = Estimate(**own)
        return estimates

    @cached_property
    def teaches(self) -> dict[str, list[str]]:
        """By exercise, patterns for the findings that point to its section."""
        teaches = {}
        for label, own in self._cell_metadata.items():
            if label in self.answers and isinstance(own, dict) and "teaches" in own:
                if not is_list_of(own["teaches"], str):
                    raise KitError(
                        f"{self.path}: in the metadata of the cell `{label}`, write `teaches` as a list of "
                        'findings, such as ["edit.keepdims", "softmax.*-without-keepdims"].'
                    )
                teaches[label] = own["teaches"]
        return teaches

    @cached_property
    def program(self) -> Program:
        return program_of(self.cells)

    @cached_property
    def answers(self) -> dict[str, str]:
        """The reference answer's cell of each declared exercise, in the notebook's order."""
        declared = {path.stem for path in (self.folder / DECLARATIONS).glob("[!._]*.py")}
        labels = {cell.grade_id for cell in self.cells}
        for name in sorted(declared):
            if absent := [label for label in (name, check_cell_of(name)) if label not in labels]:
                raise KitError(
                    f"{self.declaration(name)} declares an exercise, but {self.path.name} has no cell whose "
                    f"grade_id is `{absent[0]}`. Add that cell, or delete the file."
                )
        return {cell.grade_id: cell.source for cell in self.cells if cell.grade_id and cell.grade_id in declared}

    def declaration(self, exercise: str) -> Path:
        return self.folder / DECLARATIONS / f"{exercise}.py"

    @cached_property
    def reference(self) -> list[str]:
        """The statements that the reference answers need, without the comments that are only there for a reader."""
        return [_TAGGED_COMMENT.sub("", item.source) for _, item in self.program.slice(self.answers).statements]

    @cached_property
    def signatures(self) -> dict[str, str]:
        functions = [ast.parse(statement).body[0] for statement in self.reference]
        own = [node for node in functions if isinstance(node, ast.FunctionDef) and node.name in self.answers]
        return {node.name: f"{node.name}({ast.unparse(node.args)})" for node in own}

    @cached_property
    def text_files(self) -> dict[str, list[Path]]:
        return language_files(self.folder, "text/LANGUAGE.toml")

    @cached_property
    def texts(self) -> dict[str, dict[str, str]]:
        return read_texts(self.text_files)

    @cached_property
    def shown_pictures(self) -> list[Path]:
        """Those that its Markdown shows, in any language."""
        texts = [cell.source for cell in self.cells if cell.kind == "markdown"]
        return [picture.path for text in texts for picture in pictures_in(text, self.folder)]

    @cached_property
    def picture_files(self) -> list[Path]:
        """Those in its folder that no code reads. Nothing that is compiled or graded depends on them."""
        code = "\n".join(cell.source for cell in self.cells if cell.kind == "code") + code_under(self.folder)
        return [path for path in files_under(self.folder) if is_only_a_picture(path, self.folder, code)]

    @cached_property
    def source_files(self) -> list[Path]:
        """All in its folder but notebooks, words and pictures."""
        others = [path for paths in self.text_files.values() for path in paths] + self.picture_files
        return [path for path in files_under(self.folder) if path not in others]

    @cached_property
    def source_digest(self) -> str:
        return digest_of_files(self.folder, self.source_files)

    def data_files(self) -> dict[str, bytes]:
        """Whatever is not a declaration goes to the students with the notebook."""
        paths = [path.relative_to(self.folder) for path in self.source_files]
        return {path.as_posix(): (self.folder / path).read_bytes() for path in paths if path.parts[0] != DECLARATIONS}


def _is_estimate(stored: object) -> bool:
    highest = {"difficulty": MAX_DIFFICULTY, "minutes": math.inf}
    return isinstance(stored, dict) and all(
        type(value) is int and 1 <= value <= highest.get(key, 0) for key, value in stored.items()
    )


def code_under(folder: Path) -> str:
    return "\n".join(path.read_text("utf-8", "replace") for path in files_under(folder) if path.suffix == ".py")


def files_under(folder: Path) -> list[Path]:
    """Without notebooks, hidden files and Python's caches."""
    return [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and path.suffix != ".ipynb"
        and not any(part.startswith((".", "__pycache__", "__MACOSX")) for part in path.relative_to(folder).parts)
    ]
