"""Agents' sessions, and what each remembers of its files, within bounds."""

import threading
from collections.abc import Callable, Iterable
from typing import NamedTuple
from weakref import WeakValueDictionary

from ropewalk.analysis.servers.view import Error
from ropewalk.edits.seen.events import FileEvent
from ropewalk.edits.seen.knowledge import Knowledge
from ropewalk.edits.seen.knowledge_log import KnowledgeLog
from ropewalk.edits.seen.order import Arrival
from ropewalk.history.journal import Journal
from ropewalk.workspace.access import Access
from ropewalk.workspace.lru import Lru
from ropewalk_buffers import BINARY, UTF8

_MOST_FORGOTTEN = 20_000
_MOST_REGISTER_BYTES = 64 << 20


class Session:
    """The state that links one agent's calls.

    A `resumed` session began before this daemon did, or was dropped from its memory. One that is
    not `lasting` is made for a single call.
    """

    def __init__(self, identity: str, *, resumed: bool = False, lasting: bool = True) -> None:
        self.id = identity
        self.resumed = resumed
        self.lasting = lasting
        self.dialect: str | None = None
        self.encodings: dict[str, str] = {}
        self.registers: dict[str, bytes] = {}
        self.notices: list[str] = []
        # What language servers found too late for the answer to the call that caused it.
        self.untold_errors: list[Error] = []
        self.told_of_damage: str | None = None
        # Under a host's own tools: the token of the latest slip that was refused, and the files
        # whose latest read showed unsaved text.
        self.last_slip: str | None = None
        self.read_unsaved: set[str] = set()
        # The files that it has met. `Sessions` holds the logs, and drops the least used.
        self.files: WeakValueDictionary[str, KnowledgeLog] = WeakValueDictionary()
        # The hashes of the paths whose logs were dropped.
        self.forgotten: set[int] = set()

    def keep_registers(self, registers: dict[str, bytes]) -> None:
        """Stores registers, and drops the oldest others if they hold too much."""
        kept = {name: text for name, text in self.registers.items() if name not in registers}
        while kept and sum(map(len, [*kept.values(), *registers.values()])) > _MOST_REGISTER_BYTES:
            del kept[next(iter(kept))]
        self.registers = kept | registers

    def take_notices(self) -> list[str]:
        """What the session's next answer has to say, once."""
        return [self.notices.pop(0) for _ in range(len(self.notices))]


class Caller(NamedTuple):
    """Who makes a call. `call` is the client's id for it, which stays the same in a retry."""

    session: Session
    access: Access
    agent: str
    tool: str
    call: str
    umask: int = 0o022
    shows_revisions: bool = True
    # Called just before a commit begins, which is the last moment at which a call can be dropped.
    raise_if_cancelled: Callable[[], None] = lambda: None


class Sessions:
    """Sessions by the ids that their clients chose."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._sessions: Lru[str, Session] = Lru(entries=1000, size=256 << 20)
        self._logs: Lru[tuple[Session, str], KnowledgeLog] = Lru(2048, 256 << 20, _forget)
        self._lock = threading.Lock()
        # A lock for each session, so that loading one from the journal holds up no other.
        self._loading: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()

    def __len__(self) -> int:
        return len(self._sessions)

    def get(self, identity: str) -> Session:
        """The session with an id, begun if need be."""
        if session := self._sessions.get(identity):
            return session
        with self._lock:
            loading = self._loading.setdefault(identity, threading.Lock())
        with loading:
            session = self._sessions.get(identity)
            if session is None:
                session = Session(identity, resumed=self._journal.presence.meet_session(identity))
                session.encodings = self._journal.presence.encodings(identity)
                self._sessions.put(identity, session)
            return session

    def keep_registers(self, session: Session, registers: dict[str, bytes]) -> None:
        """Stores a landed patch's named registers."""
        session.keep_registers(registers)
        if session.lasting:
            self._sessions.put(session.id, session, sum(map(len, session.registers.values())))

    def keep_encoding(
        self, session: Session, path: str, encoding: str, *, explicit: bool = True
    ) -> None:
        """Stores how a session reads a file. UTF-8 is only worth storing if it was `explicit`."""
        kept = encoding if explicit or encoding not in (UTF8, BINARY) else None
        if session.encodings.get(path) == kept:
            return
        session.encodings = {p: e for p, e in {**session.encodings, path: kept}.items() if e}
        if session.lasting:
            self._journal.presence.keep_encoding(session.id, path, kept)

    def notify(self, identity: str, notice: str) -> None:
        """Leaves a notice for a session's next answer."""
        notices = self.get(identity).notices
        if notice not in notices:
            notices.append(notice)

    def withdraw(self, identity: str, notice: str) -> bool:
        """Takes a notice back; False if the session has had it already."""
        try:
            self.get(identity).notices.remove(notice)
        except ValueError:
            return False
        return True

    def knowledge(self, session: Session, path: str, size: int) -> Knowledge:
        """All that a session has been shown of a file, which has `size` bytes now."""
        if not session.lasting:
            return Knowledge()
        with self._lock:
            log = self._logs.get((session, path))
            if log is None:
                log = KnowledgeLog(lost=session.resumed or hash(path) in session.forgotten)
                session.files[path] = log
            self._logs.put((session, path), log, size)
            return log.latest

    def known_to(self, session: Session, path: str, call: Arrival) -> Knowledge | None:
        """What the author of a call had been shown of a file; None if the session has no record."""
        log = self._logs.get((session, path))
        return log.known_to(call) if log else None

    def record(self, session: Session, call: Arrival, events: Iterable[FileEvent]) -> None:
        """Applies what the answer to a call shows. Nothing else changes a session's knowledge."""
        by_path: dict[str, list[FileEvent]] = {}
        for event in events:
            by_path.setdefault(event.path, []).append(event)
        for path, own in by_path.items():
            if log := self._logs.get((session, path)):
                log.record(call, own)

    def viewed_paths(self, session: Session, ending: str) -> list[str]:
        """The real paths with this ending that a session has read, written or edited."""
        with self._lock:
            logs = session.files.items()
            return [path for path, log in logs if path.endswith(ending) and log.latest.viewed]


def _forget(key: tuple[Session, str]) -> None:
    session, path = key
    session.forgotten.add(hash(path))
    if len(session.forgotten) > _MOST_FORGOTTEN:
        session.resumed, session.forgotten = True, set()
