use serde_json::{Value, json};

use super::*;

const NOW: &str = "2026-01-01T12:00:00Z";

fn ago(minutes: i64) -> String {
    (NOW.parse::<jiff::Timestamp>().unwrap() - jiff::SignedDuration::from_mins(minutes)).to_string()
}

fn widget(status: Value) -> Value {
    json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "w", "creationTimestamp": ago(6_000)}, "status": status})
}

/// Each condition as `Type=Status/Reason`.
fn with_conditions(conditions: &str, minutes: i64) -> Value {
    let entries = conditions.split(' ').map(|condition| {
        let (name, rest) = condition.split_once('=').unwrap();
        let (status, reason) = rest.split_once('/').unwrap_or((rest, ""));
        json!({"type": name, "status": status, "reason": reason, "lastTransitionTime": ago(minutes)})
    });
    widget(json!({"conditions": entries.collect::<Vec<_>>()}))
}

fn fault_by(catalog: &Catalog, object: &Value) -> Option<String> {
    let reading = catalog.read(object);
    let mut faults = reading.faults(Moment::at(NOW.parse().unwrap()));
    faults.next().map(Sign::describe)
}

fn fault(object: &Value) -> Option<String> {
    fault_by(&Catalog::default(), object)
}

#[test]
fn a_conditions_name_gives_its_polarity() {
    for broken in [
        "Ready=False",
        "Ready=True Synced=False/ReconcileError",
        "NotReady=True",
        "HasErrors=True",
        "Available=True Progressing=False/DeadlineExceeded",
        "Ready=Unknown/QuotaExceeded",
        "Uploaded=False/BucketNotFound",
    ] {
        assert!(fault(&with_conditions(broken, 5)).is_some(), "{broken}");
    }
    for well in [
        "Ready=True Active=False Drifted=False Failed=False",
        "Ready=True MetricsExported=False/CollectorNotFound",
        "NoErrors=True FailoverEnabled=True",
        "Ready=False/ScaledToZero",
        "Ready=False/UpgradeFailed Paused=True",
        "Ready=False Completed=True",
        "Succeeded=Unknown/Running",
        "Ready=False Ready=True",
    ] {
        assert_eq!(fault(&with_conditions(well, 500)), None, "{well}");
    }
}

#[test]
fn what_may_be_on_its_way_is_given_longer() {
    let due = |conditions, minutes| fault(&with_conditions(conditions, minutes)).is_some();
    assert!(!due("Ready=False/BuildFailed", 0) && due("Ready=False/BuildFailed", 2));
    assert!(!due("Ready=False/Creating", 15) && due("Ready=False/Creating", 25));
    assert!(due("Stalled=True", 0));
}

#[test]
fn a_phase_or_an_error_field_speaks_where_conditions_do_not() {
    assert_eq!(
        fault(&widget(json!({"phase": "Failed", "message": "no quota"}))).unwrap(),
        "status.phase is Failed: no quota"
    );
    for broken in [
        json!({"clusterState": "CONFIG_ERROR"}),
        json!({"job": {"state": "FAILED"}}),
        json!({"error": {"message": "x"}}),
    ] {
        assert!(fault(&widget(broken.clone())).is_some(), "{broken}");
    }
    for well in [
        json!({}),
        json!({"phase": "Running", "lastBackupState": "Failed", "errorCount": 3}),
        json!({"phase": "Failing over"}),
        json!({"phase": "Failed", "finishedAt": ago(3_000)}),
        json!({"state": "paused", "error": "x"}),
    ] {
        assert_eq!(fault(&widget(well.clone())), None, "{well}");
    }
}

#[test]
fn a_parent_that_a_route_has_left_is_not_heard() {
    let parent = |generation: i64, status: &str| json!({"conditions": [{"type": "Accepted", "status": status, "observedGeneration": generation}]});
    assert!(
        fault(&widget(
            json!({"parents": [parent(2, "False"), parent(2, "True")]})
        ))
        .is_some()
    );
    assert_eq!(
        fault(&widget(
            json!({"parents": [parent(1, "False"), parent(2, "True")]})
        )),
        None
    );
}

#[test]
fn an_edit_that_no_controller_sees_and_a_deletion_that_never_ends_are_faults() {
    let mut edited = widget(json!({"observedGeneration": 3}));
    edited["metadata"]["generation"] = json!(4);
    edited["metadata"]["managedFields"] =
        json!([{"time": ago(30)}, {"time": ago(90), "subresource": "status"}]);
    assert!(
        fault(&edited)
            .unwrap()
            .contains("has not seen generation 4")
    );
    edited["spec"] = json!({"suspend": true});
    assert_eq!(fault(&edited), None);
    edited["metadata"]["deletionTimestamp"] = json!(ago(30));
    edited["metadata"]["finalizers"] = json!(["example.com/cleanup"]);
    assert!(fault(&edited).unwrap().contains("example.com/cleanup"));
}

#[test]
fn a_users_entry_replaces_the_general_reading_or_adds_to_it() {
    let catalog = |rule: &str| {
        let table: toml::Table = format!("rules = [{{ kind = 'Widget.example.com', {rule} }}]")
            .parse()
            .unwrap();
        table["rules"].clone().try_into::<Catalog>()
    };
    let stuck = widget(json!({"mood": "grumpy", "expires": ago(90)}));
    assert_eq!(fault(&stuck), None);
    for test in [
        "field = 'status.mood', is = ['grumpy']",
        "field = 'status.mood', is_not = ['calm']",
        "field = 'status.expires', past = '1h'",
    ] {
        assert!(
            fault_by(
                &catalog(&format!("broken = [{{ {test} }}]")).unwrap(),
                &stuck
            )
            .is_some(),
            "{test}"
        );
    }
    let unready = with_conditions("Ready=False", 60);
    assert_eq!(
        fault_by(&catalog("harmless = ['Ready']").unwrap(), &unready),
        None
    );
    assert!(
        catalog("broken = [{ feild = 'x' }]")
            .unwrap_err()
            .to_string()
            .contains("{ field, is }")
    );
}
