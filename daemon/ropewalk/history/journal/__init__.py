"""What was done to which file, by whom, and how to take it back."""

from ropewalk.history.journal.database import Database, NewerJournalError
from ropewalk.history.journal.presence import Presence
from ropewalk.history.journal.queries import Queries
from ropewalk.history.journal.retention import Retention
from ropewalk.history.journal.timeline_rows import Addition, TrackedFile
from ropewalk.history.journal.timeline_store import TimelineStore
from ropewalk.history.journal.values import Author, Entry, Hold, JournalStep, Operation
from ropewalk.history.journal.writer import Writer

__all__ = [
    "Addition",
    "Author",
    "Entry",
    "Hold",
    "Journal",
    "JournalStep",
    "NewerJournalError",
    "Operation",
    "TimelineStore",
    "TrackedFile",
]


class Journal:
    """The parts of the journal, on one database."""

    def __init__(self, path: str) -> None:
        self.database = Database(path)
        self.timelines = TimelineStore(self.database)
        self.retention = Retention(self.database, self.timelines)
        self.write = Writer(self.database, self.retention, self.timelines.recent)
        self.find = Queries(self.database)
        self.presence = Presence(self.database)
