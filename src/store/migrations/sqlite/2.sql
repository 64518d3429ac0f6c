-- In these tables no constraint may end a statement alone. For one that could, SQLite copies
-- every page that the statement touches, in case it must be undone.

CREATE TABLE wonder_streams (name TEXT PRIMARY KEY, head INTEGER NOT NULL) STRICT, WITHOUT ROWID;
INSERT INTO wonder_streams SELECT stream, head FROM wonder_leases WHERE stream = 'trade';

-- Each event of trading becomes a row of its own. Those of the queues were only ever read in
-- order to delete records, and the records hold all that they knew.
CREATE TABLE wonder_journal (
    stream TEXT NOT NULL ON CONFLICT ROLLBACK,
    last_event INTEGER NOT NULL ON CONFLICT ROLLBACK,
    events INTEGER,
    lease TEXT,
    at INTEGER,
    body BLOB,
    PRIMARY KEY (stream, last_event) ON CONFLICT ROLLBACK
) STRICT;
INSERT INTO wonder_journal
SELECT stream, number, 1, stream, at, CAST('[' || body || ']' AS BLOB)
FROM wonder_events WHERE stream = 'trade' ORDER BY number;
CREATE INDEX wonder_journal_by_age ON wonder_journal (stream, lease, at);
DROP TABLE wonder_events;

CREATE TABLE wonder_index (hash INTEGER PRIMARY KEY ON CONFLICT ROLLBACK, event INTEGER) STRICT;

CREATE TABLE wonder_small_records (
    kind TEXT NOT NULL ON CONFLICT ROLLBACK,
    key TEXT NOT NULL ON CONFLICT ROLLBACK,
    owner TEXT,
    version INTEGER,
    body TEXT,
    PRIMARY KEY (kind, key)
) STRICT, WITHOUT ROWID;
CREATE INDEX wonder_small_records_by_owner ON wonder_small_records (kind, owner) WHERE owner <> '';
INSERT INTO wonder_small_records
SELECT * FROM wonder_records WHERE kind IN ('match_rating', 'trade.revisions');
-- A player's cooldowns in all channels become one record.
INSERT INTO wonder_small_records
SELECT kind, owner, '', 0, '[' || group_concat(body, ',') || ']'
FROM wonder_records WHERE kind = 'trade.cooldowns' GROUP BY kind, owner;
DELETE FROM wonder_records
WHERE kind IN ('match_rating', 'match_lock', 'trade.revisions', 'trade.cooldowns');

-- The other records of matchmaking, and its requests, are turned into events by the first node
-- that runs it.
INSERT INTO wonder_records
SELECT 'match_request', format('%020d', id), '', 0,
    '{"lease":' || json_quote(stream) || ',"requests":' || body || '}'
FROM wonder_requests WHERE stream <> 'trade';

ALTER TABLE wonder_leases RENAME COLUMN stream TO name;
ALTER TABLE wonder_leases RENAME COLUMN head TO events;
ALTER TABLE wonder_leases ADD COLUMN stream TEXT NOT NULL DEFAULT 'match';
UPDATE wonder_leases SET stream = 'trade' WHERE name = 'trade';
UPDATE wonder_leases SET expires_at = 0;
INSERT INTO wonder_leases (name, notice)
SELECT 'match.checkpoint', '{"upgrading":true}'
WHERE EXISTS (SELECT 1 FROM wonder_leases WHERE stream = 'match')
    OR EXISTS (SELECT 1 FROM wonder_records WHERE kind = 'match_request');

CREATE TABLE wonder_old_requests AS SELECT id, body FROM wonder_requests WHERE stream = 'trade';
DROP TABLE wonder_requests;
CREATE TABLE wonder_requests (
    id INTEGER PRIMARY KEY ON CONFLICT ROLLBACK,
    stream TEXT,
    lease TEXT,
    sent_at INTEGER,
    body BLOB
) STRICT;
CREATE INDEX wonder_requests_by_lease ON wonder_requests (stream, lease, id);
INSERT INTO wonder_requests
SELECT id, 'trade', 'trade', 0, CAST(body AS BLOB) FROM wonder_old_requests;
DROP TABLE wonder_old_requests;
