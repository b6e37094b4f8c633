//! Makes outside text safe to show, store and send, and holds the small text formats that every
//! other module shares. It does no I/O.

mod clean;
mod decode;
mod escape;
mod json;
mod object;
mod orders;
mod redact;
mod sanitize;
mod spelled;
mod table;
mod units;
mod words;

pub use clean::{Clean, clean};
pub use decode::{DecodeError, decode};
pub use escape::{code_block, escape_markdown, shell_word};
pub use json::Json;
pub use object::{clean_object, remember_secrets};
pub use orders::looks_like_order;
pub use redact::{
    MASK, find_in_arguments, find_masked, find_secrets, finder, holds_secret, is_distinctive,
    is_placeholder, is_secret_name, redact,
};
pub use sanitize::sanitize;
pub use table::table;
pub use units::{bytes_quantity, parse_span, quantity, span};
pub use words::{clip, count, near_miss, quoted_words};
