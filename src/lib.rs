//! Watchstand, a terminal incident console for Kubernetes.

mod actions;
mod cli;
mod cluster;
mod config;
mod console;
mod diagnose;
mod diff;
mod engine;
mod eval;
mod graph;
mod handover;
mod history;
mod incident;
mod investigate;
mod json;
mod k8s;
mod lint;
mod llm;
mod logs;
mod mcp;
mod notify;
mod policy;
mod prompts;
mod remedy;
mod review;
mod store;
mod symptoms;
mod team;
mod telemetry;
mod text;
mod tools;
mod wording;

pub use cli::run;
