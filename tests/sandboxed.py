"""Run a few lines as a student's answer, without a course."""

from autograder.engine.execute.outcome import Outcome
from autograder.engine.execute.runner import Runner
from autograder.engine.model.rules import Limits
from autograder.engine.notebook.program import Program

LIMITS = Limits(seconds=0.5, memory_mb=128, output_mb=1, files_mb=1)


def outcome(sandbox, *cells):
    """What comes of calling the cells' function `answer`."""
    runner = Runner(sandbox, "answer", Program(cells).slice(["answer"]), [], ["answer"], [])
    case = {"calls": [{"args": [], "kwargs": {}}], "measure": False}
    return Outcome.from_plain(runner.ask("cases", cases=[case], parameters=[], explain=False)["cases"][0][0])


def function(body):
    lines = "".join(f"    {line}\n" for line in body.split("\n"))
    return f"import ctypes, os, signal, socket, subprocess, sys, threading, time\ndef answer():\n{lines}"
