"""A student at a live kernel, who edits, runs and saves cells in any order."""

import contextlib
import json

import nbformat
import notebooks
from jupyter_client.manager import start_new_kernel
from nbformat.v4 import new_code_cell


class Kernel:
    def __init__(self, folder):
        self.manager, self.client = start_new_kernel(cwd=str(folder))

    def close(self):
        self.client.stop_channels()
        self.manager.shutdown_kernel(now=True)

    def run(self, source, **options):
        """All that the cell shows, as text."""
        shown = []

        def collect(message):
            content = message["content"]
            shown.append(content.get("text") or content.get("data", {}).get("text/plain") or content.get("ename", ""))

        self.client.execute_interactive(source, output_hook=collect, timeout=120, stop_on_error=False, **options)
        return "\n".join(filter(None, shown))


class Student:
    def __init__(self, home, assignment):
        self.path = home / assignment / f"{assignment}.ipynb"
        self.notebook, self.kernel = notebooks.read(self.path), None
        self.restart()

    def restart(self):
        if self.kernel:
            self.kernel.close()
        self.kernel = Kernel(self.path.parent)
        self.greeting = self.run("setup")

    def edit(self, label, source):
        notebooks.cell(self.notebook, label).source = source

    def run(self, label):
        return self.kernel.run(notebooks.cell(self.notebook, label).source)

    def answer(self, **answers):
        for label, source in answers.items():
            self.edit(label, source)
            self.run(label)

    def add(self, source, after=None):
        """A new cell, which is also run."""
        cells, cell = self.notebook.cells, new_code_cell(source)
        cells.insert(cells.index(notebooks.cell(self.notebook, after)) + 1 if after else len(cells), cell)
        self.kernel.run(source)
        return cell

    def check(self, name):
        return self.kernel.run(f"kit.check({json.dumps(name)})")

    def save(self):
        nbformat.write(self.notebook, self.path)

    def progress(self):
        return self.kernel.run("kit.progress()")


@contextlib.contextmanager
def working_on(home, assignment):
    student = Student(home, assignment)
    try:
        yield student
    finally:
        student.kernel.close()
