//! Watchstand, a terminal incident console for Kubernetes.

mod cli;
mod cluster;
mod config;
mod console;
mod detect;
mod diff;
mod engine;
mod eval;
mod handover;
mod incident;
mod investigate;
mod lint;
mod llm;
mod policy;
mod prompts;
mod remedy;
mod review;
mod store;
mod telemetry;
mod text;
mod tools;

pub use cli::run;
