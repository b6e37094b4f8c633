//! A streaming client for the model protocols. It knows nothing of Kubernetes.

mod anthropic;
mod bedrock;
mod chat;
mod client;
mod conversation;
mod draft;
mod endpoint;
mod error;
mod field_order;
mod framing;
mod key;
mod loose_json;
mod ollama;
mod printed;
#[cfg(test)]
mod provider_tests;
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
