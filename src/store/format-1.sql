CREATE TABLE incidents (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    cluster TEXT NOT NULL,
    target TEXT NOT NULL,
    revision INTEGER NOT NULL,
    recovered_at INTEGER,
    saved_at INTEGER NOT NULL,
    words TEXT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX incidents_by_target ON incidents (cluster, target);
CREATE INDEX incidents_by_revision ON incidents (revision);
CREATE TABLE actions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    cluster TEXT NOT NULL,
    incident INTEGER NOT NULL,
    version INTEGER NOT NULL,
    state TEXT NOT NULL,
    executed_at INTEGER,
    in_progress INTEGER NOT NULL DEFAULT 0,
    body TEXT NOT NULL
);
CREATE INDEX actions_by_incident ON actions (incident);
CREATE INDEX actions_in_progress ON actions (cluster) WHERE in_progress;
CREATE INDEX actions_by_state ON actions (state);
CREATE TABLE journal (id INTEGER PRIMARY KEY, cluster TEXT NOT NULL, incident INTEGER NOT NULL, body TEXT NOT NULL);
CREATE TABLE feedback (incident INTEGER, investigator TEXT, body TEXT NOT NULL, PRIMARY KEY (incident, investigator));
CREATE TABLE alerts (cluster TEXT, fingerprint TEXT, received_at INTEGER NOT NULL, body TEXT NOT NULL, PRIMARY KEY (cluster, fingerprint));
