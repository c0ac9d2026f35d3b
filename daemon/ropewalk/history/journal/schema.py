"""The journal's tables, and the way to them from each earlier format."""

FORMAT_VERSION = 2

# A step's `file` and `number` name its version in a timeline. Steps of format 1 have NULL there
# until `tracking/adoption.py` has tried them, and 0 if it found no timeline for them.
_HISTORY = """
CREATE TABLE operations (
    id INTEGER PRIMARY KEY AUTOINCREMENT, time REAL, state TEXT, call TEXT, session TEXT,
    agent TEXT, tool TEXT, reverses BLOB
);
CREATE TABLE steps (
    operation INTEGER, position INTEGER, path BLOB, destination BLOB, kind TEXT,
    added INTEGER, removed INTEGER, file INTEGER, number INTEGER, unsaved INTEGER, parts INTEGER,
    awaiting INTEGER, live INTEGER, kept BLOB, undone BLOB, record BLOB,
    PRIMARY KEY (operation, position)
);
CREATE INDEX steps_by_path ON steps (path, operation);
CREATE INDEX steps_by_destination ON steps (destination, operation) WHERE destination IS NOT NULL;
CREATE INDEX steps_to_adopt ON steps (operation) WHERE file IS NULL;
CREATE INDEX steps_in_buffers ON steps (file) WHERE unsaved;
CREATE TABLE commands (operation INTEGER PRIMARY KEY, text BLOB);
CREATE TRIGGER command_goes AFTER DELETE ON operations
    BEGIN DELETE FROM commands WHERE operation = old.id; END;
CREATE TABLE files (
    id INTEGER PRIMARY KEY AUTOINCREMENT, root BLOB, path BLOB, present INTEGER, inode INTEGER
);
CREATE INDEX files_by_path ON files (path, present);
CREATE TABLE transitions (
    file INTEGER, number INTEGER, operation INTEGER, position INTEGER, time REAL, author TEXT,
    reflog INTEGER, state BLOB, change BLOB, copy BLOB,
    PRIMARY KEY (file, number)
);
"""
_PRESENCE = """
CREATE TABLE holds (path BLOB, pid INTEGER, editor TEXT, baseline TEXT, PRIMARY KEY (path, pid));
CREATE TABLE sessions (id TEXT PRIMARY KEY, time REAL) WITHOUT ROWID;
CREATE TABLE encodings (session TEXT, path BLOB, encoding TEXT, PRIMARY KEY (session, path));
"""
_DRAFTS = """
CREATE TABLE drafts (
    path BLOB, pid INTEGER, editor TEXT, time REAL, record BLOB, PRIMARY KEY (path, pid)
);
"""
_FROM_FORMAT_1 = f"""
DROP INDEX steps_by_path;
DROP INDEX steps_by_destination;
ALTER TABLE operations RENAME TO operations_1;
ALTER TABLE steps RENAME TO steps_1;
{_HISTORY}
INSERT INTO operations SELECT * FROM operations_1;
INSERT INTO steps SELECT operation, position, path, destination, kind, added, removed, NULL, NULL,
    unsaved, parts, awaiting, live, kept, undone, record FROM steps_1;
DROP TABLE operations_1;
DROP TABLE steps_1;
"""


def upgrade_script(version: int) -> str:
    """The one transaction that brings a journal of an earlier format, or 0 for none, up to date."""
    changes = _FROM_FORMAT_1 if version else _HISTORY + _PRESENCE
    return f"BEGIN; {changes} {_DRAFTS} PRAGMA user_version = {FORMAT_VERSION}; COMMIT;"
