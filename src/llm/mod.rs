//! The `llm` module.
