//! The `config` module.

mod llm;

pub use llm::{KeySource, Llm, LlmBudget, LlmOverrides, LlmSettingError, Prices, Provider};
