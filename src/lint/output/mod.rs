//! The forms in which a report is written. JSON is the report's own `Serialize`.

mod diagnostics;
mod manual;
mod markdown;
mod sarif;
