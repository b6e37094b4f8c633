//! Makes outside text safe to show, store and send: decoded, sanitised, redacted and escaped. It does no I/O.

mod clean;
mod decode;
mod escape;
mod orders;
mod redact;
mod sanitize;
mod spelled;

pub use clean::{Clean, clean, quoted_words};
pub use decode::{DecodeError, decode};
pub use escape::{code_block, escape_markdown, shell_word};
pub use orders::looks_like_order;
pub use redact::{
    MASK, find_in_arguments, find_masked, find_secrets, finder, holds_secret, is_distinctive,
    is_placeholder, is_secret_name, redact, remember,
};
pub use sanitize::sanitize;
