//! Jobs and CronJobs.

pub mod runs;

crate::diagnose::cause::causes! {
    failing_runs,
    job_deadline,
    job_pods_gone,
    missed_schedule,
    suspended,
}
