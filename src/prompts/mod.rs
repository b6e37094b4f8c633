//! The `prompts` module.
