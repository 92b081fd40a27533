-- +goose Up
-- Who drives a conversation, and until when by the database's clock. On SQLite a file lock says so instead.
ALTER TABLE conversations ADD COLUMN lease TEXT NOT NULL DEFAULT '';
ALTER TABLE conversations ADD COLUMN lease_until BIGINT NOT NULL DEFAULT 0;

-- Messages that a node has accepted. One goes in the transaction that stores its run_finished.
CREATE TABLE runs (
    id        TEXT PRIMARY KEY,
    session   TEXT NOT NULL UNIQUE REFERENCES sessions (id) ON DELETE CASCADE,
    tenant    TEXT NOT NULL,
    prompt    BYTEA NOT NULL,
    trace     TEXT NOT NULL, -- the sender's traceparent, or empty
    cancelled BIGINT NOT NULL DEFAULT 0,
    rescues   BIGINT NOT NULL DEFAULT 0,
    due       BIGINT NOT NULL -- when it gets another job, unless a node holds its conversation
);

CREATE INDEX runs_by_tenant ON runs (tenant);

CREATE TABLE approvals (
    id      TEXT PRIMARY KEY,
    session TEXT NOT NULL,
    tenant  TEXT NOT NULL,
    visitor TEXT NOT NULL,
    body    TEXT NOT NULL, -- empty for the moment between a run's event and its question
    allowed BIGINT,
    expires BIGINT NOT NULL
);
