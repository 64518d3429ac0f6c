CREATE TABLE wonder_nodes (last_number BIGINT NOT NULL);
INSERT INTO wonder_nodes VALUES (0);

CREATE TABLE wonder_leases (
    stream TEXT COLLATE "C" PRIMARY KEY,
    holder BIGINT NOT NULL DEFAULT 0,
    epoch BIGINT NOT NULL DEFAULT 0,
    expires_at BIGINT NOT NULL DEFAULT 0,
    head BIGINT NOT NULL DEFAULT 0,
    notice TEXT NOT NULL DEFAULT ''
);

CREATE TABLE wonder_requests (
    id BIGINT GENERATED ALWAYS AS IDENTITY,
    stream TEXT COLLATE "C" NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (stream, id)
);
-- A request lives for milliseconds, so compressing it is wasted work.
ALTER TABLE wonder_requests ALTER body SET STORAGE EXTERNAL;

CREATE TABLE wonder_events (
    stream TEXT COLLATE "C" NOT NULL,
    number BIGINT NOT NULL,
    at BIGINT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (stream, number)
);

CREATE TABLE wonder_records (
    kind TEXT COLLATE "C" NOT NULL,
    key TEXT COLLATE "C" NOT NULL,
    owner TEXT COLLATE "C" NOT NULL,
    version BIGINT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (kind, key)
);
CREATE INDEX wonder_records_by_owner ON wonder_records (kind, owner) WHERE owner <> '';
