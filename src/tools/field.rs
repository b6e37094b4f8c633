//! What a line of a result shows. A cause cites one of these, and the tool supplies the text.

use std::fmt;

use jiff::Timestamp;

use crate::k8s::core::Event;
use crate::k8s::meta::ObjectMeta;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Field<'a> {
    /// A result's first line, or a listed object's own.
    Summary,
    /// How a pod, a workload or a Service's endpoints are doing.
    Status,
    Phase,
    /// The node that a pod is on.
    Node,
    Labels,
    Owner,
    /// That it is being deleted, and the finalizers that hold it.
    Deletion,
    Selector,
    /// How many pods a Service selects.
    Selected,
    /// That its controller has not seen its latest spec.
    Generation,
    Condition(&'a str),
    Container(&'a str, Part<'a>),
    Volume(&'a str),
    /// A key of a pod's, a workload's or a Service's spec, such as `nodeSelector`.
    Setting(&'a str),
    /// A Service's port.
    Port(i32),
    /// A ConfigMap's key, or a quota's resource.
    Key(&'a str),
    /// One line of a ConfigMap's value, counted from 0.
    KeyLine(&'a str, usize),
    /// An Ingress's route to this Service.
    Route(&'a str),
    Event(&'a Event),
    /// A whole line of a log.
    Log(&'a str),
    Revision(i64),
    /// A container's use of `memory` or `cpu`.
    Usage(&'a str, &'a str),
    VolumeUse(&'a str),
    /// The result's item at this index.
    Item(usize),
    /// One field of the change at this index.
    Changed(usize, &'a str),
    /// Any field or subtree, as in `spec.containers[app].resources`.
    Path(&'a str),
}

/// A part of a container.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Part<'a> {
    State,
    LastState,
    /// Whether it is ready, and how often it has restarted.
    Ready,
    Image,
    PullPolicy,
    Command,
    Args,
    Requests,
    Limits,
    Ports,
    StartupProbe,
    LivenessProbe,
    ReadinessProbe,
    SecurityContext,
    Env(&'a str),
    /// By the name of the ConfigMap or Secret.
    EnvFrom(&'a str),
    /// By its `mountPath`.
    Mount(&'a str),
}

/// Tells one field from every other.
impl fmt::Display for Field<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Event(event) => {
                let about = &event.involved_object;
                let parts = [&about.kind, &about.name, &event.reason, &event.message];
                write!(
                    f,
                    "Event{:?}",
                    parts.map(|part| part.as_deref().unwrap_or(""))
                )
            }
            other => write!(f, "{other:?}"),
        }
    }
}

/// A request for one line.
#[derive(Debug, Clone, Copy)]
pub struct Cited<'a> {
    /// Which of the result's objects. `None` is the one that was asked for, or the result as a whole.
    pub object: Option<&'a ObjectMeta>,
    pub field: Field<'a>,
    /// When the tool ran.
    pub now: Timestamp,
    pub hold: std::time::Duration,
}

impl Cited<'_> {
    /// Whether it names this object.
    pub fn names(&self, metadata: &ObjectMeta) -> bool {
        self.object.is_some_and(|object| {
            (&object.name, &object.namespace, &object.uid)
                == (&metadata.name, &metadata.namespace, &metadata.uid)
        })
    }
}
