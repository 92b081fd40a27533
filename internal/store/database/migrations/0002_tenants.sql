-- +goose Up
CREATE TABLE tenants (
    id           TEXT PRIMARY KEY,
    key_hash     TEXT UNIQUE, -- NULL if no key opens it
    settings     TEXT NOT NULL,
    tokens_spent BIGINT NOT NULL DEFAULT 0, -- kept here, since sessions can be deleted
    created      BIGINT NOT NULL
);

-- A session's conversation has its id.
CREATE TABLE sessions (
    id             TEXT PRIMARY KEY,
    tenant         TEXT NOT NULL REFERENCES tenants (id),
    visitor        TEXT NOT NULL, -- the hash of a playground visitor's token, or empty
    token_hash     TEXT NOT NULL UNIQUE,
    workspace      TEXT NOT NULL,
    workspace_kind TEXT NOT NULL,
    bundle         TEXT NOT NULL,
    details        TEXT NOT NULL,
    -- Zero while its folders are being made or removed, so that a crash leaves none that is not known of.
    ready          BIGINT NOT NULL DEFAULT 0,
    created        BIGINT NOT NULL
);

CREATE INDEX sessions_by_tenant ON sessions (tenant, created);
