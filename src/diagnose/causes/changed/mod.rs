//! Changes that explain a symptom by themselves.

crate::diagnose::cause::causes! {
    nearby_change,
}
