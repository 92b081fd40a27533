-- +goose Up
CREATE TABLE calls (
    at      BIGINT PRIMARY KEY, -- when it began, in nanoseconds, moved on a little if another call has that
    tenant  TEXT NOT NULL,
    source  TEXT NOT NULL,
    day     TEXT NOT NULL,
    id      TEXT NOT NULL,
    ref     TEXT NOT NULL,
    facts   TEXT NOT NULL,
    entry   BYTEA NOT NULL,
    running BIGINT NOT NULL,
    UNIQUE (tenant, source, day, id)
);

CREATE INDEX calls_by_ref ON calls (ref, at) WHERE ref <> '';
CREATE INDEX calls_running ON calls (tenant, at) WHERE running = 1;

CREATE TABLE call_terms (
    rowid BIGINT PRIMARY KEY, -- the call's at
    terms TSVECTOR NOT NULL
);

-- Every search reads the whole of the pending list, so it is kept short.
CREATE INDEX call_terms_by_term ON call_terms USING gin (terms) WITH (gin_pending_list_limit = 1024);
