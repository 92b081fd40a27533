-- +goose Up
ALTER TABLE tenants ADD COLUMN ship_key_hash TEXT; -- of the key that can only ship logs, if there is one
CREATE UNIQUE INDEX tenants_by_ship_key ON tenants (ship_key_hash);

-- What a team's machines have shipped.
CREATE TABLE machines (
    tenant    TEXT NOT NULL REFERENCES tenants (id),
    id        TEXT NOT NULL,
    host      TEXT NOT NULL,
    account   TEXT NOT NULL,
    contacted BIGINT NOT NULL,
    lines     BIGINT NOT NULL DEFAULT 0, -- the last seq
    PRIMARY KEY (tenant, id)
);

CREATE TABLE shipped_days (
    tenant   TEXT NOT NULL,
    machine  TEXT NOT NULL,
    day      TEXT NOT NULL,
    state    TEXT NOT NULL, -- which parts of the day's file have come, and what was wrong with them
    received BIGINT NOT NULL,
    PRIMARY KEY (tenant, machine, day),
    FOREIGN KEY (tenant, machine) REFERENCES machines (tenant, id)
);

CREATE TABLE shipped_lines (
    tenant  TEXT NOT NULL,
    machine TEXT NOT NULL,
    seq     BIGINT NOT NULL, -- the order in which they came
    day     TEXT NOT NULL,
    digest  TEXT NOT NULL,
    place   TEXT NOT NULL, -- the position in the day's file at which it starts
    line    BYTEA NOT NULL,
    PRIMARY KEY (tenant, machine, seq),
    UNIQUE (tenant, machine, day, digest)
);

-- The index of calls, with call_terms. All of it can be made again from the logs' files and shipped_lines.
CREATE TABLE call_cursors (
    tenant TEXT NOT NULL REFERENCES tenants (id),
    source TEXT NOT NULL, -- a log's folder, or a machine's id
    day    TEXT NOT NULL, -- empty for a machine
    done   BIGINT NOT NULL, -- bytes, or a machine's seq
    place  TEXT NOT NULL,
    newer  BIGINT NOT NULL, -- records of a later version, which were passed over
    PRIMARY KEY (tenant, source, day)
);

CREATE TABLE call_policies (
    tenant    TEXT NOT NULL REFERENCES tenants (id),
    source    TEXT NOT NULL,
    project   TEXT NOT NULL,
    digest    TEXT NOT NULL,
    rules     TEXT NOT NULL,
    last_used BIGINT NOT NULL,
    PRIMARY KEY (tenant, source, project, digest)
);
