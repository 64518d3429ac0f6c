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

CREATE TABLE wonder_requests (
    id INTEGER PRIMARY KEY,
    stream TEXT NOT NULL,
    body TEXT NOT NULL
) STRICT;
CREATE INDEX wonder_requests_by_stream ON wonder_requests (stream, id);

CREATE TABLE wonder_events (
    stream TEXT NOT NULL,
    number INTEGER NOT NULL,
    at INTEGER NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (stream, number)
) STRICT;

CREATE TABLE wonder_records (
    kind TEXT NOT NULL,
    key TEXT NOT NULL,
    owner TEXT NOT NULL,
    version INTEGER NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (kind, key)
) STRICT;
CREATE INDEX wonder_records_by_owner ON wonder_records (kind, owner) WHERE owner <> '';
