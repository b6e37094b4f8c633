//! The `config` module.

mod llm;
mod telemetry;

pub use llm::{KeySource, Llm, LlmBudget, LlmOverrides, LlmSettingError, Prices, Provider};
pub use telemetry::{Access, Endpoint, Telemetry, Webhook, listen_address};
