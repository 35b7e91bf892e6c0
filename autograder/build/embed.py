"""Put a lesson's pictures into its notebook.

As `<img>` with a data address, the one form that works everywhere: Colab shows no attachment, JupyterLab no attached
SVG, and nbconvert and VS Code refuse an SVG's data address in Markdown's own syntax.
"""

import base64
import re
from pathlib import Path

from nbformat import NotebookNode

from autograder.course.pictures import MEDIA_TYPES, Picture, pictures_in
from autograder.grading.additions import addition


def embed_pictures(notebook: NotebookNode, folder: Path) -> None:
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            for picture in reversed(list(pictures_in(cell.source, folder))):
                if picture.path.is_file():  # `verify` tells of a missing one
                    start, end = picture.span
                    embedded = addition(_tag(picture), replaced=cell.source[start:end])
                    cell.source = cell.source[:start] + embedded + cell.source[end:]


def _tag(picture: Picture) -> str:
    content = base64.b64encode(picture.path.read_bytes()).decode()
    others = "".join(f'{name}="{_inert(value)}" ' for name, value in picture.attributes.items() if name != "src")
    return f'<img {others}src="data:{MEDIA_TYPES[picture.path.suffix.lower()]};base64,{content}">'


def _inert(text: str) -> str:
    """Jupyter looks for formulas, code and table columns before it looks for HTML."""
    return re.sub(r'[&<>"$`\\|\n]', lambda match: f"&#{ord(match[0])};", text)
