use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::json;

use super::*;
use crate::incident::{Action, ActionState, Incident, Signal, Target};

const THEN: Timestamp = Timestamp::UNIX_EPOCH;
const MONTH: Duration = Duration::from_hours(30 * 24);

fn add_incident(store: &Store, name: &str) -> Incident {
    let signal = Signal {
        target: Target::new("shop", "Deployment", name),
        ..Signal::default()
    };
    store
        .find_or_add_incident(
            Incident {
                signal,
                context: "eu".into(),
                ..Incident::default()
            },
            |_| true,
        )
        .unwrap()
}

fn add_action(store: &Store, incident: &Incident) -> Action {
    let target = &incident.signal.target;
    let action = json!({
        "id": 0, "version": 0, "incident": incident.id, "origin": "rules", "state": "proposed", "ruling": {},
        "proposal": {"change": {"type": "scale_workload", "arguments": {"replicas": 2}}, "target": target, "predicted_effect": "", "evidence_finding_ids": []},
        "proposed_at": THEN, "workload": target, "workload_uid": "u", "baseline": {}, "record": {}, "checks": [], "outcome": "",
    });
    store
        .add_action(serde_json::from_value(action).unwrap(), THEN)
        .unwrap()
}

#[test]
fn two_handles_on_one_folder_share_an_incident_and_only_one_wins_an_action() {
    let folder = tempfile::tempdir().unwrap();
    let [one, other] = [(); 2].map(|()| Store::open(folder.path()).unwrap().for_cluster("a"));
    let incident = add_incident(&one, "web");
    assert_eq!(add_incident(&other, "web").id, incident.id);

    let action = Action {
        state: ActionState::Executing,
        ..add_action(&one, &incident)
    };
    one.update_action(action.clone(), THEN).unwrap();
    assert!(matches!(
        other.update_action(action, THEN),
        Err(Error::Conflict(_))
    ));
    let states: Vec<_> = other
        .journal(9)
        .unwrap()
        .iter()
        .map(|entry| entry.state)
        .collect();
    assert_eq!(states, [ActionState::Executing, ActionState::Proposed]);
    let changes = other.changes_after(0).unwrap();
    assert!(matches!(changes[..], [(_, id)] if id == incident.id));
    assert_eq!(other.changes_after(changes[0].0).unwrap(), []);
}

#[test]
fn an_action_never_reaches_another_cluster() {
    let all = Store::in_memory().unwrap();
    let (eu, us) = (all.for_cluster("a"), all.for_cluster("b"));
    let action = add_action(&eu, &add_incident(&eu, "web"));
    assert!(
        us.action(action.id)
            .unwrap_err()
            .to_string()
            .ends_with("pass --context eu")
    );
    assert!(us.incidents_since(THEN).unwrap().is_empty());
    assert_eq!(all.search("SHOP web", 9).unwrap().len(), 1);
    assert_eq!(all.search("shop %", 9).unwrap().len(), 0);
}

#[test]
fn the_file_is_private_and_the_stop_outlives_the_process() {
    let folder = tempfile::tempdir().unwrap();
    Store::open(folder.path())
        .unwrap()
        .set_stopped(true)
        .unwrap();
    assert!(Store::open(folder.path()).unwrap().is_stopped());
    assert_eq!(
        std::fs::metadata(folder.path().join(file::NAME))
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o600
    );
}

#[test]
fn a_corrupt_store_is_set_aside_whole() {
    let folder = tempfile::tempdir().unwrap();
    let garbage = "not a database ".repeat(99);
    std::fs::write(folder.path().join(file::NAME), &garbage).unwrap();
    let store = Store::open(folder.path()).unwrap();
    assert_eq!(
        std::fs::read_to_string(store.shared.set_aside.as_ref().unwrap()).unwrap(),
        garbage
    );
    assert_eq!(store.fault(), None);
}

#[test]
fn a_newer_store_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    Connection::open(folder.path().join(file::NAME))
        .unwrap()
        .pragma_update(None, "user_version", 99)
        .unwrap();
    assert!(matches!(Store::open(folder.path()), Err(Error::Newer(99))));
}

#[test]
fn a_folder_that_takes_no_writes_is_still_read_and_journals_no_action() {
    let folder = tempfile::tempdir().unwrap();
    let before = Store::open(folder.path()).unwrap().for_cluster("a");
    let action = add_action(&before, &add_incident(&before, "web"));
    drop(before);
    // Root ignores permissions, so the write is made to fail another way.
    std::fs::remove_file(folder.path().join("lock")).unwrap();
    std::fs::create_dir(folder.path().join("lock")).unwrap();

    let store = Store::open(folder.path()).unwrap().for_cluster("a");
    assert_eq!(store.action(action.id).unwrap(), action);
    // The disk will give 2 to something else.
    assert!(add_incident(&store, "api").id > 1_000_000_000);
    let executing = Action {
        state: ActionState::Executing,
        ..action
    };
    assert!(matches!(
        store.update_action(executing, THEN),
        Err(Error::NoJournal(_))
    ));
}

#[test]
fn retention_keeps_what_can_be_undone() {
    let store = Store::in_memory().unwrap().for_cluster("a");
    let (kept, gone) = (add_incident(&store, "web"), add_incident(&store, "api"));
    add_action(&store, &gone);
    let written = Action {
        state: ActionState::Verified,
        executed_at: Some(THEN),
        ..add_action(&store, &kept)
    };
    store.update_action(written, THEN).unwrap();

    assert_eq!(store.forget(MONTH, Timestamp::now(), |_| false).unwrap(), 0);
    assert_eq!(store.forget(MONTH, Timestamp::MAX, |_| false).unwrap(), 1);
    assert!(store.incident(kept.id).is_ok() && store.incident(gone.id).is_err());
    assert!(
        store
            .journal(9)
            .unwrap()
            .iter()
            .all(|entry| entry.incident == kept.id)
    );
}

#[test]
fn the_same_open_proposal_is_stored_once() {
    let store = Store::in_memory().unwrap().for_cluster("a");
    let incident = add_incident(&store, "web");
    let first = add_action(&store, &incident);
    assert_eq!(add_action(&store, &incident).id, first.id);
    let expired = Action {
        state: ActionState::Expired,
        ..first.clone()
    };
    store.update_action(expired, THEN).unwrap();
    assert_ne!(add_action(&store, &incident).id, first.id);
}

#[test]
fn a_change_is_still_noticed_after_retention_has_emptied_the_store() {
    let store = Store::in_memory().unwrap().for_cluster("a");
    add_incident(&store, "web");
    let long_ago = "UPDATE incidents SET revision = 500";
    store
        .read(|connection| Ok(connection.execute(long_ago, [])?))
        .unwrap();
    store.forget(MONTH, Timestamp::MAX, |_| false).unwrap();
    add_incident(&store, "api");
    assert_eq!(store.changes_after(500).unwrap().len(), 1);
}

fn run_sql(store: &Store, sql: &str) {
    store
        .read(|connection| Ok(connection.execute_batch(sql)?))
        .unwrap();
}

#[test]
fn a_damaged_record_is_set_aside_and_stops_nothing_else() {
    let store = Store::in_memory().unwrap().for_cluster("a");
    let (web, api) = (add_incident(&store, "web"), add_incident(&store, "api"));
    let (kept, lost) = (add_action(&store, &web), add_action(&store, &api));
    run_sql(
        &store,
        "UPDATE incidents SET body = substr(body, 1, 40) WHERE id = 1; UPDATE actions SET body = x'ff00' WHERE id = 2",
    );

    assert_eq!(store.actions_on("u").unwrap(), std::slice::from_ref(&kept));
    assert_eq!(store.incidents_since(THEN).unwrap().len(), 1);
    assert_eq!(store.action(kept.id).unwrap(), kept);
    assert!(matches!(store.action(lost.id), Err(Error::Damaged { .. })));
    assert!(
        store
            .warnings()
            .concat()
            .contains("(actions #2, incidents #1)")
    );
    let sql = "SELECT length(body) FROM damaged WHERE source = 'incidents'";
    let left =
        store.read(|connection| Ok(connection.query_row(sql, [], |row| row.get::<_, i64>(0))?));
    assert_eq!(left.unwrap(), 40);
}

#[test]
fn no_id_is_given_twice_after_a_store_is_set_aside_or_beside_it() {
    let folder = tempfile::tempdir().unwrap();
    let add = |store: Result<Store, Error>| {
        let store = store.unwrap().for_cluster("a");
        let action = add_action(&store, &add_incident(&store, "web"));
        (action.incident, action.id)
    };
    assert_eq!(add(Store::open(folder.path())), (1, 1));
    std::fs::write(folder.path().join(file::NAME), "not a database ".repeat(99)).unwrap();
    assert_eq!(add(Store::open(folder.path())), (2, 2));
    assert_eq!(add(Store::open_for_snapshots(folder.path())), (3, 3));
}

#[test]
fn a_fast_clock_deletes_nothing_and_time_that_really_passes_does() {
    let store = Store::in_memory().unwrap().for_cluster("a");
    add_incident(&store, "web");
    let now = Timestamp::now();
    let day = |days: u64| now + Duration::from_hours(24 * days);
    let forget = |wall, confirmed| {
        let trusted = store.trusted_time(wall, confirmed).unwrap();
        store.forget(MONTH, trusted, |_| false).unwrap()
    };
    assert_eq!(forget(day(40), Some(now)), 0);
    assert_eq!(forget(now, None), 0);
    assert!((0..50).all(|_| forget(day(40), None) == 0));
    assert_eq!(forget(day(40), Some(day(40))), 1);
}

#[test]
fn clusters_that_format_1_took_for_one_each_get_their_own_records() {
    let folder = tempfile::tempdir().unwrap();
    let fixture = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/fixtures/formats/store-1.db"
    );
    std::fs::copy(fixture, folder.path().join(file::NAME)).unwrap();
    let as_behind_one_address = "UPDATE actions SET cluster = 'both'; UPDATE journal SET cluster = 'both';
        UPDATE incidents SET cluster = 'both', body = json_set(body, '$.context', iif(id = 2, 'prod', 'staging'), '$.parent', iif(id = 4, 2, NULL))";
    Connection::open(folder.path().join(file::NAME))
        .unwrap()
        .execute_batch(as_behind_one_address)
        .unwrap();
    assert_eq!(
        Store::open(folder.path())
            .unwrap()
            .incidents_since(THEN)
            .unwrap()
            .len(),
        4
    );

    let [prod, staging] = ["prod", "staging"].map(|context| {
        let identity = Identity {
            key: context,
            former_key: "both",
            uid: None,
            context,
        };
        Store::open(folder.path())
            .unwrap()
            .identify(&identity)
            .unwrap()
    });
    let counts = [&prod, &staging].map(|store| store.incidents_since(THEN).unwrap().len());
    assert_eq!(counts, [1, 3]);
    assert_eq!(
        prod.incident(2).unwrap().signal.dependents,
        [prod.incident(4).unwrap().signal.target]
    );
    assert!(prod.action(1).unwrap().can_undo() && staging.action(1).is_err());
    assert!(
        prod.journal(99)
            .unwrap()
            .iter()
            .all(|entry| entry.incident == 2)
    );
}

#[test]
fn a_store_of_format_1_on_a_disk_that_takes_no_writes_is_read_whole() {
    let folder = tempfile::tempdir().unwrap();
    let fixture = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/fixtures/formats/store-1.db"
    );
    std::fs::copy(fixture, folder.path().join(file::NAME)).unwrap();
    std::fs::create_dir(folder.path().join("lock")).unwrap();
    let store = Store::open(folder.path()).unwrap();
    assert!(store.fault().is_some());
    assert_eq!(store.incidents_since(THEN).unwrap().len(), 4);
}

#[test]
fn clusters_that_only_a_login_tells_apart_share_no_records() {
    let store = Store::in_memory().unwrap();
    let key = |uid, context| {
        let identity = Identity {
            key: "gateway",
            former_key: "gateway",
            uid,
            context,
        };
        store.identify(&identity).unwrap().key().to_owned()
    };
    assert_eq!(key(Some("p"), "prod"), "gateway");
    assert_eq!(key(Some("s"), "staging"), "gateway-s");
    assert_eq!(key(Some("p"), "prod-admin"), "gateway");
    assert_eq!(key(None, "staging"), "gateway-s");
    assert_eq!(key(None, "viewer"), "gateway");
}

#[test]
fn the_tables_are_still_those_that_the_fixture_of_this_format_has() {
    let tables = |store: &Store| {
        let sql =
            "SELECT group_concat(sql, ';') FROM (SELECT sql FROM sqlite_schema ORDER BY name)";
        store
            .read(|connection| Ok(connection.query_row(sql, [], |row| row.get::<_, String>(0))?))
            .unwrap()
    };
    let folder = tempfile::tempdir().unwrap();
    let fixture = format!(
        "{}/tests/fixtures/formats/store-{}.db",
        env!("CARGO_MANIFEST_DIR"),
        schema::VERSION
    );
    std::fs::copy(fixture, folder.path().join(file::NAME)).unwrap();
    assert_eq!(
        tables(&Store::open(folder.path()).unwrap()),
        tables(&Store::in_memory().unwrap())
    );
}
