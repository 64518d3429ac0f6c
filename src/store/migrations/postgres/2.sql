-- PostgreSQL refuses to update a published table that has no key.
ALTER TABLE wonder_nodes ADD PRIMARY KEY (last_number);

CREATE TABLE wonder_streams (name TEXT COLLATE "C" PRIMARY KEY, head BIGINT NOT NULL);
INSERT INTO wonder_streams SELECT stream, head FROM wonder_leases WHERE stream = 'trade';

-- Each event of trading becomes a row of its own. Those of the queues were only ever read in
-- order to delete records, and the records hold all that they knew.
CREATE TABLE wonder_journal (
    stream TEXT COLLATE "C" NOT NULL,
    last_event BIGINT NOT NULL,
    events BIGINT NOT NULL,
    lease TEXT COLLATE "C" NOT NULL,
    at BIGINT NOT NULL,
    body BYTEA NOT NULL
);
-- Compressing a row would take longer than all the rest of its commit.
ALTER TABLE wonder_journal ALTER body SET STORAGE EXTERNAL;
INSERT INTO wonder_journal
SELECT stream, number, 1, stream, at, convert_to('[' || body || ']', 'UTF8')
FROM wonder_events WHERE stream = 'trade';
ALTER TABLE wonder_journal ADD PRIMARY KEY (stream, last_event);
CREATE INDEX wonder_journal_by_age ON wonder_journal (stream, lease, at);
DROP TABLE wonder_events;

-- With the time of each decision in the index, a page of one player's history costs a page.
-- PostgreSQL's JSON functions would refuse a body that holds an escaped NUL.
DROP INDEX wonder_records_by_owner;
UPDATE wonder_records
SET version = coalesce(substring(body FROM '"decided_at":([0-9]+)')::BIGINT, 0)
WHERE kind = 'trade.history';
CREATE INDEX wonder_records_by_owner ON wonder_records (kind, owner, version, key)
WHERE owner <> '';

CREATE TABLE wonder_index (hash BIGINT PRIMARY KEY, event BIGINT NOT NULL);

-- These rows change often. With room on its page, a new version needs no new entry in the index.
CREATE TABLE wonder_small_records (
    kind TEXT COLLATE "C" NOT NULL,
    key TEXT COLLATE "C" NOT NULL,
    owner TEXT COLLATE "C" NOT NULL,
    version BIGINT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (kind, key)
) WITH (fillfactor = 50);
CREATE INDEX wonder_small_records_by_owner ON wonder_small_records (kind, owner, key)
WHERE owner <> '';
INSERT INTO wonder_small_records
SELECT * FROM wonder_records WHERE kind IN ('match_rating', 'trade.revisions');
-- A player's cooldowns in all channels become one record.
INSERT INTO wonder_small_records
SELECT kind, owner, '', 0, '[' || string_agg(body, ',') || ']'
FROM wonder_records WHERE kind = 'trade.cooldowns' GROUP BY kind, owner;
DELETE FROM wonder_records
WHERE kind IN ('match_rating', 'match_lock', 'trade.revisions', 'trade.cooldowns');

-- The other records of matchmaking, and its requests, are turned into events by the first node
-- that runs it.
INSERT INTO wonder_records
SELECT 'match_request', lpad(id::TEXT, 20, '0'), '', 0,
    '{"lease":' || to_json(stream)::TEXT || ',"requests":' || body || '}'
FROM wonder_requests WHERE stream <> 'trade';
DELETE FROM wonder_requests WHERE stream <> 'trade';

ALTER TABLE wonder_leases RENAME COLUMN stream TO name;
ALTER TABLE wonder_leases RENAME COLUMN head TO events;
ALTER TABLE wonder_leases ADD COLUMN stream TEXT COLLATE "C" NOT NULL DEFAULT 'match';
UPDATE wonder_leases SET stream = 'trade' WHERE name = 'trade';
UPDATE wonder_leases SET expires_at = 0;
INSERT INTO wonder_leases (name, notice)
SELECT 'match.checkpoint', '{"upgrading":true}'
WHERE EXISTS (SELECT 1 FROM wonder_leases WHERE stream = 'match')
    OR EXISTS (SELECT 1 FROM wonder_records WHERE kind = 'match_request');

ALTER TABLE wonder_requests
    ADD COLUMN lease TEXT COLLATE "C" NOT NULL DEFAULT 'trade',
    ADD COLUMN sent_at BIGINT NOT NULL DEFAULT 0,
    ALTER body TYPE BYTEA USING convert_to(body, 'UTF8'),
    DROP CONSTRAINT wonder_requests_pkey,
    ADD PRIMARY KEY (stream, lease, id);
ALTER TABLE wonder_requests ALTER body SET STORAGE EXTERNAL;
