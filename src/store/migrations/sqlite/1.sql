CREATE TABLE wonder_nodes (last_number INTEGER NOT NULL) STRICT;
INSERT INTO wonder_nodes VALUES (0);

CREATE TABLE wonder_leases (
    stream TEXT PRIMARY KEY,
    holder INTEGER NOT NULL DEFAULT 0,
    epoch INTEGER NOT NULL DEFAULT 0,
    expires_at INTEGER NOT NULL DEFAULT 0,
    head INTEGER NOT NULL DEFAULT 0,
    notice TEXT NOT NULL DEFAULT ''
) STRICT, WITHOUT ROWID;

-- In these tables no constraint may end a statement alone. For one that could, SQLite copies
-- every page that the statement touches, in case it must be undone.

CREATE TABLE wonder_requests (
    id INTEGER PRIMARY KEY ON CONFLICT ROLLBACK,
    stream TEXT,
    body TEXT
) STRICT;
CREATE INDEX wonder_requests_by_stream ON wonder_requests (stream, id);

CREATE TABLE wonder_events (
    stream TEXT NOT NULL ON CONFLICT ROLLBACK,
    number INTEGER NOT NULL ON CONFLICT ROLLBACK,
    at INTEGER,
    body TEXT,
    PRIMARY KEY (stream, number) ON CONFLICT ROLLBACK
) STRICT;

CREATE TABLE wonder_records (
    kind TEXT NOT NULL ON CONFLICT ROLLBACK,
    key TEXT NOT NULL ON CONFLICT ROLLBACK,
    owner TEXT,
    version INTEGER,
    body TEXT,
    PRIMARY KEY (kind, key)
) STRICT;
CREATE INDEX wonder_records_by_owner ON wonder_records (kind, owner) WHERE owner <> '';
