"""Plug the kit into plain nbgrader, through its configuration alone."""

from pathlib import Path

from traitlets.config import Config

__all__ = ["configure"]


def configure(c: Config, config_file: str) -> None:
    """Call this in a course's `nbgrader_config.py`, with its `__file__`."""
    c.CourseDirectory.root = str(Path(config_file).resolve().parent)
    c.CourseDirectory.source_directory = "solutions"
    c.CourseDirectory.release_directory = "assignments"
    # nbgrader copies every other file on to the students: the declarations must stay behind.
    c.CourseDirectory.ignore = [".ipynb_checkpoints", "*.pyc", "__pycache__", "feedback", "exercises", "result.json"]
    c.GenerateAssignment.exporter_class = "autograder.hooks.exporters.AssignmentExporter"
    c.Autograde.exporter_class = "autograder.hooks.exporters.AutogradeExporter"
    c.Autograde.permissions = 644
    c.GenerateFeedback.exporter_class = "autograder.hooks.exporters.FeedbackExporter"
    c.ExportApp.plugin_class = "autograder.hooks.export.GradesExport"
