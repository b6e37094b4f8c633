//! What a cause is given to decide on. Each context holds the one above it.

mod container;
mod failing;
mod mount;
pub mod paths;
mod pod;
mod ports;
mod workload;

use serde_json::Value;

pub use self::container::Container;
pub use self::failing::{ContainerContext, ErrorContext};
pub use self::mount::Mount;
pub use self::pod::{PodContext, revision_hash};
pub use self::ports::probe_port;
pub use self::workload::{WorkloadContext, latest};
use super::StepResult;
use super::inquiry::Inquiry;
use crate::incident::Target;

pub struct ObjectContext<'a> {
    pub inquiry: &'a Inquiry<'a>,
    pub target: &'a Target,
    pub object: StepResult<Value>,
}
