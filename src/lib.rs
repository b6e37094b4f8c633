//! Watchstand, a terminal incident console for Kubernetes.

pub mod cli;
pub mod cluster;
pub mod config;
pub mod console;
pub mod detect;
pub mod diff;
pub mod engine;
pub mod eval;
pub mod handover;
pub mod incident;
pub mod investigate;
pub mod lint;
pub mod llm;
pub mod policy;
pub mod prompts;
pub mod remedy;
pub mod review;
pub mod store;
pub mod telemetry;
pub mod text;
pub mod tools;

pub use cli::run;
