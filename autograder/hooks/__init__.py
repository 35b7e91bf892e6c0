"""Plug the kit into nbgrader, from a course's `nbgrader_config.py`."""

from pathlib import Path

from traitlets.config import Config

__all__ = ["configure", "join"]


def configure(c: Config, config_file: str) -> None:
    """For a course that `attnkit init` made. Call it with the configuration file's `__file__`."""
    c.CourseDirectory.root = str(Path(config_file).resolve().parent)
    c.CourseDirectory.source_directory = "solutions"
    c.CourseDirectory.release_directory = "assignments"
    # nbgrader copies every other file on to the students: the declarations must stay behind.
    c.CourseDirectory.ignore = [".ipynb_checkpoints", "*.pyc", "__pycache__", "feedback", "exercises", "result.json"]
    join(c, config_file)


def join(c: Config, config_file: str, *, export: bool = True) -> None:
    """For a course that `attnkit add` joined, after its own settings. Without `export`, its export plugin stays."""
    from autograder.hooks.formgrader import mend_gradebook_path, mend_lists, warn_of_path

    root = Path(config_file).resolve().parent
    c.GenerateAssignment.exporter_class = "autograder.hooks.exporters.AssignmentExporter"
    c.Autograde.exporter_class = "autograder.hooks.exporters.AutogradeExporter"
    c.GenerateFeedback.exporter_class = "autograder.hooks.exporters.FeedbackExporter"
    c.ExchangeFactory.setdefault("release_feedback", "autograder.hooks.release_feedback.ReleaseFeedback")
    if export:
        c.ExportApp.plugin_class = "autograder.hooks.export.GradesExport"
    mend_gradebook_path(c, root)
    warn_of_path(root)
    mend_lists()
