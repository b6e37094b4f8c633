//! What is wrong right now, as each source shows it.

pub mod alerts;
pub mod logs;
pub mod metrics;
pub mod status;

pub fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied()
}
