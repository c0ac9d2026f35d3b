import time

from ropewalk.history.journal import Author, Entry, Journal, retention
from ropewalk.history.record import RecordedHunk, StepRecord


def add(journal, size=10, state="done"):
    entry = Entry(
        StepRecord("rewrite", "/p/a", hunks=[RecordedHunk(0, 0, b"x" * size, b"")]), 0, False
    )
    operation = journal.write.begin(Author("call", "session", "agent", "tool"), [entry], [])
    journal.write.finish(operation, state)
    return operation


def test_old_operations_are_pruned_but_no_pending_one(tmp_path, monkeypatch):
    journal, now = Journal(str(tmp_path / "journal")), time.time()
    with monkeypatch.context() as patched:
        patched.setattr(time, "time", lambda: now - 31 * 24 * 3600)
        _, pending = add(journal), add(journal, state="pending")
    recent = add(journal)
    journal.retention.prune()
    assert (journal.find.under("/p"), journal.find.pending()) == ([recent], [pending])


def test_the_file_stays_within_its_size(tmp_path, monkeypatch):
    monkeypatch.setattr(retention, "MOST_BYTES", 4 << 20)
    journal = Journal(str(tmp_path / "journal"))
    ids = [add(journal, 50_000) for _ in range(400)]
    kept = journal.find.under("/p")
    journal.database.close()
    assert len(kept) > 40
    assert kept == ids[::-1][: len(kept)]
    assert (tmp_path / "journal").stat().st_size <= 4 << 20
