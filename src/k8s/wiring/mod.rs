//! Whether a Service's ports and selector fit its pods, and an address fits a Service. Detection and
//! diagnosis both ask here.

mod addresses;
mod ports;
mod selectors;

pub use self::addresses::{AddressFault, Services, mounted_destinations};
pub use self::ports::{PortFault, PortProblem, is_auxiliary, port_fault, stray};
pub use self::selectors::{closeness, could_be_meant, selects_template};
