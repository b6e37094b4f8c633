//! The causes that rest on alerts and on measures.

mod alerts;
mod calls;
mod disturbance;
#[cfg(test)]
mod tests;

crate::diagnose::cause::causes! {
    alert_ceiling,
    alert_firing,
    alert_storm,
    bad_node,
    coinciding_failure,
    cpu_limit,
    cpu_starved,
    network_delay,
    slow_dependency,
    source_of_errors,
}
