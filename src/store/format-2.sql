-- Records that could not be read, moved here from the table `source`.
CREATE TABLE damaged (source TEXT NOT NULL, id INTEGER NOT NULL, found_at INTEGER NOT NULL, problem TEXT NOT NULL, body, PRIMARY KEY (source, id));

-- This machine's time when retention was last applied, and the time that was believed.
CREATE TABLE clock (wall INTEGER NOT NULL, trusted INTEGER NOT NULL);
INSERT INTO clock SELECT at, at FROM (SELECT COALESCE(MAX(saved_at), unixepoch()) AS at FROM incidents);

-- Set on the rows of format 1, whose key may be that of several clusters.
ALTER TABLE incidents ADD COLUMN former_context TEXT;
UPDATE incidents SET former_context = body ->> 'context' WHERE json_valid(body);

ALTER TABLE actions ADD COLUMN workload_uid TEXT;
UPDATE actions SET workload_uid = body ->> 'workload_uid' WHERE json_valid(body);
CREATE INDEX actions_by_workload ON actions (cluster, workload_uid);
CREATE INDEX actions_by_execution ON actions (cluster, executed_at);
CREATE INDEX journal_by_incident ON journal (incident);

-- The clusters seen at each address, and the key under which each one's records are.
CREATE TABLE clusters (key TEXT NOT NULL, uid TEXT NOT NULL, context TEXT NOT NULL, own_key TEXT NOT NULL, UNIQUE (key, uid, context));

-- An incident now lists its victims itself.
WITH victims AS MATERIALIZED (SELECT body ->> 'parent' AS parent, body -> '$.signal.target' AS target FROM incidents WHERE json_valid(body))
UPDATE incidents SET body = json_set(body, '$.signal.dependents', json((
    SELECT json_group_array(json(target)) FROM (
        SELECT value AS target FROM json_each(incidents.body, '$.signal.dependents')
        UNION SELECT target FROM victims WHERE parent = incidents.id
    )
))) WHERE json_valid(body) AND id IN (SELECT parent FROM victims);

-- What each sink of `[[notify]]` was told, and what waits to be sent to it.
CREATE TABLE outbox (cluster TEXT NOT NULL, sink TEXT NOT NULL, body TEXT NOT NULL, PRIMARY KEY (cluster, sink));

-- The change history, a row for each object. `exact` holds the unredacted values that a revert writes.
CREATE TABLE changes (
    id INTEGER PRIMARY KEY AUTOINCREMENT, change INTEGER NOT NULL, cluster TEXT NOT NULL, key TEXT NOT NULL,
    namespace TEXT NOT NULL, target TEXT NOT NULL, release TEXT, at INTEGER NOT NULL, saved_at INTEGER NOT NULL,
    bytes INTEGER NOT NULL, body TEXT NOT NULL, exact TEXT, UNIQUE (cluster, key)
);
CREATE INDEX changes_by_id ON changes (change);
CREATE INDEX changes_by_time ON changes (cluster, at);
CREATE INDEX changes_by_target ON changes (cluster, namespace, target, at);

-- When changes were being watched for. `namespaces` is a JSON list, which is empty for all of them.
CREATE TABLE watches (id INTEGER PRIMARY KEY AUTOINCREMENT, cluster TEXT NOT NULL, namespaces TEXT NOT NULL, began INTEGER NOT NULL, ended INTEGER NOT NULL);

-- The limits that teammates were last known to have set.
CREATE TABLE teams (cluster TEXT PRIMARY KEY, body TEXT NOT NULL);
