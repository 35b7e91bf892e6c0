"""What the kit must remember of an assignment and nbgrader has no column for, in a table of its own beside them."""

from typing import Any

from sqlalchemy import JSON, Column, MetaData, String, Table, delete, insert, inspect, select
from sqlalchemy.schema import CreateTable

_TABLE = Table(
    "attnkit_memory",
    MetaData(),
    Column("assignment", String(128), primary_key=True),
    Column("topic", String(32), primary_key=True),
    Column("subject", String(128), primary_key=True),
    Column("value", JSON),
)


class Memory:
    """Changes belong to the session's transaction."""

    def __init__(self, session: Any, assignment: str) -> None:
        self._session, self._assignment = session, assignment
        self._has_table = inspect(session.connection()).has_table(_TABLE.name)

    def recall(self, topic: str) -> dict[str, Any]:
        """Values by subject."""
        if not self._has_table:
            return {}
        return dict(self._session.execute(select(_TABLE.c.subject, _TABLE.c.value).where(self._is(topic))).all())

    def remember(self, topic: str, subject: str, value: object) -> None:
        if not self._has_table:
            self._session.execute(CreateTable(_TABLE, if_not_exists=True))
            self._has_table = True
        self.forget(topic, subject)
        self._session.execute(
            insert(_TABLE).values(assignment=self._assignment, topic=topic, subject=subject, value=value)
        )

    def forget(self, topic: str, subject: str) -> None:
        self._session.execute(delete(_TABLE).where(self._is(topic), _TABLE.c.subject == subject))

    def _is(self, topic: str) -> Any:
        return (_TABLE.c.assignment == self._assignment) & (_TABLE.c.topic == topic)
