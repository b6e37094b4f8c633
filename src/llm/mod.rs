//! A streaming client for three model protocols. It knows nothing of Kubernetes.

mod anthropic;
mod chat;
mod client;
mod conversation;
mod draft;
mod endpoint;
mod error;
mod field_order;
mod key;
mod loose_json;
mod quirks;
mod responses;
mod retry;
mod stream;
#[cfg(test)]
mod stream_tests;

pub use client::Client;
pub use conversation::{
    Call, Event, JsonFormat, Message, Reply, Request, Stop, Tool, ToolResult, Usage, estimate_bytes,
};
pub use error::Error;
pub use loose_json::json_objects;
