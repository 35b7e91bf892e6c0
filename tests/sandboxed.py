"""Run a few lines as a student's answer, without a course."""

from autograder.engine.execute.protocol import Code
from autograder.engine.execute.runner import Runner
from autograder.engine.execute.tasks import Inputs, RunCases
from autograder.engine.model.rules import Limits
from autograder.engine.notebook.program import Program

LIMITS = Limits(seconds=0.5, memory_mb=128, output_mb=1, files_mb=1)


def outcome(executor, *cells):
    """What comes of calling the cells' function `answer`."""
    code = Code("answer", Program(cells).slice(["answer"]), [], [], ["answer"])
    return Runner(executor, code).run(lambda code: RunCases(code, [Inputs([{"args": [], "kwargs": {}}])], []))[0][0]


def function(body):
    lines = "".join(f"    {line}\n" for line in body.split("\n"))
    return f"import ctypes, os, signal, socket, subprocess, sys, threading, time\ndef answer():\n{lines}"
