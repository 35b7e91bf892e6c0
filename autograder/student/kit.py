"""`kit`, the object behind a notebook's checks."""

import contextlib
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from autograder.engine.notebook.program import Program
from autograder.engine.notebook.read import clean_source
from autograder.engine.words import Message
from autograder.errors import KitError
from autograder.log import telling_of_faults
from autograder.student import views
from autograder.student.bundles import practice_bundle
from autograder.student.earlier import EarlierWork
from autograder.student.notebooks import Saved, files_in, own_file
from autograder.student.practice import Practice
from autograder.student.under_nbgrader import tell_nbgrader

T = TypeVar("T")
Named = str | Callable[..., Any]
"""An exercise, by its name or as the function itself."""

_BAR_WIDTH = 30


def start(assignment: str, namespace: dict[str, Any], language: str | None = None) -> "Kit":
    """Prepare the checks, and put the student's answers from earlier assignments into `namespace`."""
    previous = namespace.get("kit")
    if isinstance(previous, Kit):
        if assignment != previous._bundle.assignment and _is_inside_run():
            previous._has_run_another = True
            return previous
        previous._practice.executor.close()
    try:
        return Kit(assignment, namespace, language)
    except KitError as error:
        raise SystemExit(str(error)) from None


def _shell() -> Any:
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None


def _is_inside_run() -> bool:
    """Whether this cell is one of another notebook, as in `%run ../01_self_attention/01_self_attention.ipynb`."""
    return any(frame.f_code.co_name == "safe_execfile_ipy" for frame, _ in traceback.walk_stack(None))


def _show(rich: str, plain: str) -> None:
    if _shell():
        sys.modules["IPython"].display.display({"text/html": rich, "text/plain": plain}, raw=True)
    else:
        print(plain)


class Kit:
    def __init__(self, assignment: str, namespace: dict[str, Any], language: str | None) -> None:
        self._folder, self._namespace = Path.cwd(), namespace
        self._bundle = practice_bundle(assignment, self._folder, language)
        self._words, self._has_run_another = self._bundle.words, False
        self._earlier = EarlierWork(self._bundle, self._folder, namespace)
        self._practice = Practice(self._bundle, self._earlier)
        self._earlier.refresh()
        self._report_on(self._bundle.prerequisites)
        if int(np.__version__.partition(".")[0]) < 2:
            self._tell(Message("check.old-numpy", {"version": np.__version__}))
        self._has_font = _use_font(self._words.say("language.fonts"))

    def check(self, name: Named) -> None:
        """Run an exercise on the practice cases, and say what to fix."""
        if self._is_quiet():
            return None
        name = self._name_of(name)
        if name not in self._bundle.exercises:
            return self._tell(Message("check.unknown", {"name": name, "names": self._bundle.exercises}))
        with self._checking():
            kernel = self._kernel()
            check = self._practice.check(name, kernel, self._saved())
            if check.result.status == "passed" and (
                gone := self._gone([*self._practice.called_by(name, kernel), name])
            ):
                return self._tell(Message("check.gone", {"names": gone}))
            rich, text = views.check(name, check, self._words)
            _show(rich, text)
            tell_nbgrader(check.result.status != "passed" and name in self._bundle.rules.points, text, self._words)
        return None

    def ready(self, *exercises: Named) -> bool:
        """Whether these exercises pass, so that a picture can be drawn from them."""
        if self._is_quiet():
            return False
        names = [*map(self._name_of, exercises)]
        for name in names:
            if name not in self._bundle.exercises + self._bundle.supplied:
                self._tell(Message("check.unknown", {"name": name, "names": self._bundle.exercises}))
                return False
        with self._checking():
            kernel = self._kernel()
            if waiting := [name for name in names if not self._practice.passes(name, kernel)]:
                self._tell(Message("check.waiting", {"names": waiting}))
            elif lost := [
                name for name in names if _shell() and not self._practice.is_held(name, self._namespace.get(name))
            ]:
                reused = [
                    name
                    for name in self._bundle.exercises
                    if name in kernel.names and not callable(self._namespace.get(name))
                ]
                self._tell(Message("check.not-held", {"names": reused or lost}))
            else:
                return True
        return False

    def progress(self) -> None:
        """Show where the student stands, in the kernel and in the file that they will hand in."""
        if self._is_quiet():
            return
        with self._checking():
            kernel = self._kernel()
            gone = [name for name in self._gone(self._bundle.exercises) if self._practice.passes(name, kernel)]
            _show(*views.progress(self._practice.progress(kernel, self._saved(), gone), self._words))

    def text(self, english: str, japanese: str | None = None) -> str:
        return self._words.of_notebook(english, japanese)

    def label(self, english: str, japanese: str | None = None) -> str:
        """Words in a picture. Without a font for them, English is better than empty boxes."""
        return self.text(english, japanese) if self._has_font else english

    def bar(self, steps: Sequence[T]) -> Iterator[T]:
        """Go through `steps` with a progress bar."""
        drawn = -1
        for done, step in enumerate(steps, 1):
            yield step
            if (filled := _BAR_WIDTH * done // len(steps)) > drawn:
                drawn = filled
                print(f"\r{'█' * filled}{'░' * (_BAR_WIDTH - filled)} {done}/{len(steps)}", end="", flush=True)
        print()

    def _is_quiet(self) -> bool:
        """Another notebook is run for its functions, and not for its checks and pictures."""
        return self._has_run_another and _is_inside_run()

    def _name_of(self, exercise: object) -> str:
        if isinstance(exercise, str):
            return exercise
        held = (name for name in self._bundle.exercises + self._bundle.supplied if name in self._namespace)
        default = getattr(exercise, "__name__", type(exercise).__name__)
        return next((name for name in held if self._namespace[name] is exercise), str(default))

    def _gone(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if _shell() and not callable(self._namespace.get(name))]

    @contextlib.contextmanager
    def _checking(self) -> Iterator[None]:
        try:
            with telling_of_faults(print):
                self._report_on(name for name in self._earlier.refresh() if name in self._bundle.prerequisites)
                yield
        except KeyboardInterrupt:
            print(self._words.say("check.interrupted"))

    def _report_on(self, assignments: Iterable[str]) -> None:
        for assignment in assignments:
            for message in self._earlier.report(assignment, self._kernel()):
                if message.key == "check.earlier-loaded":
                    print(message.text(self._words))
                else:
                    self._tell(message)

    def _tell(self, message: Message) -> None:
        _show(*views.note(message, self._words))

    def _saved(self) -> Saved | None:
        return own_file(self._bundle.assignment, self._bundle.exercises, self._folder, self._namespace)

    def _kernel(self) -> Program:
        """What the kernel has run so far. Outside a kernel, the saved notebook."""
        if shell := _shell():
            history = [clean_source(cell) for cell in shell.history_manager.input_hist_raw]
            return Program(history, is_history=True, files=files_in(self._folder))
        saved = self._saved()
        return saved.program if saved else Program([])


def _use_font(choices: str) -> bool:
    """Whether matplotlib can draw the language now."""
    if not choices:
        return True
    import matplotlib
    from matplotlib import font_manager

    installed = {font.name for font in font_manager.fontManager.ttflist}
    fonts = [name for name in choices.split(", ") if name in installed]
    if fonts:
        matplotlib.rcParams["font.family"] = ["DejaVu Sans", fonts[0]]
    return bool(fonts)
