//! The one model of Kubernetes that every other module shares. No I/O.

mod access;
mod cleaning;
mod conditions;
pub mod custom;
pub mod events;
pub mod fields;
pub mod health;
mod kinds;
mod owners;
pub mod pod_data;
mod quantity;
mod references;
mod revision;
pub mod selector;
pub mod slim;
mod taints;
mod target;
pub mod wiring;
mod workload;

pub use k8s_openapi::api::{
    apps::v1 as apps, autoscaling::v2 as autoscaling, batch::v1 as batch, core::v1 as core,
    discovery::v1 as discovery, networking::v1 as networking,
};
pub use k8s_openapi::apimachinery::pkg::{
    api::resource::Quantity, apis::meta::v1 as meta, util::intstr::IntOrString,
};

pub use self::access::{
    Meta, PodContainer, Role, containers, declared_containers, items, port_text, text, typed,
};
pub use self::cleaning::{LAST_APPLIED, clean_object, remember_secrets};
pub use self::conditions::{Condition, Conditions};
pub use self::fields::FieldChange;
pub use self::kinds::{Resource, group_of, qualified_kind};
pub use self::owners::{MAX_OWNER_DEPTH, Owner, OwnerWalk, controller_of};
pub use self::quantity::{amount, bytes_quantity, quantity};
pub use self::references::{Destination, Mount, Origin, References, destinations_in};
pub use self::revision::{HASH_LABELS, Revision};
pub use self::taints::mirrors_status;
pub use self::target::Target;
pub use self::workload::{Workload, template_pointer};
