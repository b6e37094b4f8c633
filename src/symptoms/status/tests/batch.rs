use super::*;

fn cron_job(schedule: &str, last_run: i64) -> Value {
    object("CronJob", "backup").with(
        json!({"spec": {"schedule": schedule}, "status": {"lastScheduleTime": ago(last_run)}}),
    )
}

fn run(seconds: i64) -> Value {
    object("Job", &format!("backup-{seconds}"))
        .aged(seconds)
        .owned_by("batch/v1", "CronJob", "backup")
}

fn ended(outcome: &str, seconds: i64) -> Value {
    run(seconds).condition(outcome, "True", "", seconds - 20)
}

#[tokio::test]
async fn a_job_fails_when_it_gives_up_or_gets_nowhere() {
    let job = |status| {
        object("Job", "migrate")
            .aged(90)
            .with(json!({"status": status}))
    };
    let gave_up = job(json!({})).condition("Failed", "True", "DeadlineExceeded", 5);
    assert_eq!(seen([gave_up]).await, ["Job/migrate JobFailed"]);
    assert_eq!(
        seen([job(json!({"failed": 3}))]).await,
        ["Job/migrate JobFailed"]
    );
    assert_eq!(
        seen([job(json!({"failed": 2, "active": 1}))]).await,
        NOTHING
    );
}

#[tokio::test]
async fn a_job_that_succeeded_on_a_retry_is_healthy() {
    let job = object("Job", "migrate")
        .with(json!({"status": {"failed": 4, "succeeded": 1}}))
        .condition("Complete", "True", "", 5);
    let attempt = new_pod(90, 0, exited(1, "Error", 80, 1), Value::Null)
        .with(json!({"status": {"phase": "Failed"}}));
    assert_eq!(
        seen([job, attempt.owned_by("batch/v1", "Job", "migrate")]).await,
        NOTHING
    );
}

#[tokio::test]
async fn a_cron_job_is_judged_by_its_last_finished_run() {
    let daily = || cron_job("0 11 * * *", 3_600);
    assert_eq!(
        seen([
            daily(),
            ended("Complete", DAY),
            ended("Failed", 3_600),
            run(10)
        ])
        .await,
        ["CronJob/backup JobFailed"]
    );
    assert_eq!(
        seen([daily(), ended("Failed", DAY), ended("Complete", 3_600)]).await,
        NOTHING
    );
    let succeeded_since = daily().with(json!({"status": {"lastSuccessfulTime": ago(3_500)}}));
    assert_eq!(seen([succeeded_since, ended("Failed", DAY)]).await, NOTHING);
}

#[tokio::test]
async fn a_suspended_cron_job_is_silent_whatever_it_left_behind() {
    let suspended = cron_job("0 * * * *", DAY).with(json!({"spec": {"suspend": true}}));
    let pod = crashing().owned_by("batch/v1", "Job", "backup-100");
    assert_eq!(
        seen([suspended, ended("Failed", DAY), run(100), pod]).await,
        NOTHING
    );
}

#[tokio::test]
async fn a_run_is_missed_once_it_is_a_hold_overdue() {
    assert_eq!(seen([cron_job("0 * * * *", 3_600)]).await, NOTHING);
    assert_eq!(
        seen([cron_job("0 * * * *", 7_200)]).await,
        ["CronJob/backup CronJobMissed"]
    );
    // It last ran at 03:00 in the controller's own time zone.
    assert_eq!(seen([cron_job("0 3 * * *", 18 * 3_600)]).await, NOTHING);
}

#[tokio::test]
async fn skipping_one_run_to_avoid_overlap_is_by_design() {
    let blocked = |seconds| {
        seen([
            cron_job("*/10 * * * *", seconds)
                .with(json!({"spec": {"concurrencyPolicy": "Forbid"}})),
            run(seconds),
        ])
    };
    assert_eq!(blocked(1_200).await, NOTHING);
    assert_eq!(blocked(1_800).await, ["CronJob/backup CronJobMissed"]);
}

#[tokio::test]
async fn a_failed_container_counts_though_its_sidecar_keeps_the_job_alive() {
    let lingering = |code| {
        let pod = new_pod(100, 0, exited(code, "", 90, 1), Value::Null)
            .with(json!({"spec": {"restartPolicy": "Never"}}));
        seen([
            object("Job", "migrate"),
            pod.owned_by("batch/v1", "Job", "migrate"),
        ])
    };
    assert_eq!(lingering(1).await, ["Job/migrate JobFailed"]);
    assert_eq!(lingering(0).await, NOTHING);
}

#[tokio::test]
async fn the_pod_of_a_deleted_job_is_no_incident() {
    let pod = || crashing().owned_by("batch/v1", "Job", "migrate");
    assert_eq!(seen([object("Job", "migrate"), pod()]).await.len(), 1);
    assert_eq!(seen([pod()]).await, NOTHING);
}
