"""What a student's notebook imports. Like the engine, it is shipped in the checker and needs no install."""

from autograder.student.kit import Kit, start

__all__ = ["Kit", "start"]
