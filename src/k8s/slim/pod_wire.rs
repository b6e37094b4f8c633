//! The fields of a pod that we read, decodable from protobuf and from JSON alike.
//! The tags are those of Kubernetes' `core/v1/generated.proto`. Every other field is skipped unparsed.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::Seconds;

/// Declares messages as `field: Type = (prost's attribute)`.
macro_rules! messages {
    ($($name:ident { $($(#[$extra:meta])* $field:ident: $type:ident $(<$($argument:ident),*>)? = ($($wire:tt)*),)* })*) => {$(
        #[derive(prost::Message, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        pub struct $name {
            $($(#[$extra])* #[prost($($wire)*)] pub $field: $type $(<$($argument),*>)?,)*
        }
    )*};
}

messages! {
    Pod {
        metadata: Metadata = (message, required, tag = "1"),
        spec: Spec = (message, required, tag = "2"),
        status: Status = (message, required, tag = "3"),
    }
    Metadata {
        name: String = (string, tag = "1"),
        namespace: String = (string, tag = "3"),
        uid: String = (string, tag = "5"),
        resource_version: String = (string, tag = "6"),
        creation_timestamp: Option<Time> = (message, optional, tag = "8"),
        deletion_timestamp: Option<Time> = (message, optional, tag = "9"),
        labels: BTreeMap<String, String> = (btree_map = "string, string", tag = "11"),
        owner_references: Vec<OwnerReference> = (message, repeated, tag = "13"),
        finalizers: Vec<String> = (string, repeated, tag = "14"),
    }
    OwnerReference {
        kind: String = (string, tag = "1"),
        name: String = (string, tag = "3"),
        uid: String = (string, tag = "4"),
        api_version: String = (string, tag = "5"),
        controller: bool = (bool, tag = "6"),
    }
    Spec {
        volumes: Vec<Volume> = (message, repeated, tag = "1"),
        containers: Vec<Container> = (message, repeated, tag = "2"),
        restart_policy: String = (string, tag = "3"),
        node_name: String = (string, tag = "10"),
        init_containers: Vec<Container> = (message, repeated, tag = "20"),
    }
    Volume {
        #[serde(flatten)]
        source: VolumeSource = (message, required, tag = "2"),
    }
    VolumeSource {
        persistent_volume_claim: Option<ClaimSource> = (message, optional, tag = "10"),
    }
    ClaimSource {
        claim_name: String = (string, tag = "1"),
    }
    Container {
        name: String = (string, tag = "1"),
        ports: Vec<ContainerPort> = (message, repeated, tag = "6"),
        liveness_probe: Option<Probe> = (message, optional, tag = "10"),
        readiness_probe: Option<Probe> = (message, optional, tag = "11"),
        startup_probe: Option<Probe> = (message, optional, tag = "22"),
        restart_policy: String = (string, tag = "24"),
    }
    ContainerPort {
        name: String = (string, tag = "1"),
        container_port: i32 = (int32, tag = "3"),
        protocol: String = (string, tag = "4"),
    }
    Probe {
        #[serde(flatten)]
        handler: ProbeHandler = (message, required, tag = "1"),
        initial_delay_seconds: i32 = (int32, tag = "2"),
        timeout_seconds: i32 = (int32, tag = "3"),
        period_seconds: i32 = (int32, tag = "4"),
        success_threshold: i32 = (int32, tag = "5"),
        failure_threshold: i32 = (int32, tag = "6"),
    }
    ProbeHandler {
        http_get: Option<HttpGet> = (message, optional, tag = "2"),
        tcp_socket: Option<TcpSocket> = (message, optional, tag = "3"),
        grpc: Option<Grpc> = (message, optional, tag = "4"),
    }
    HttpGet {
        port: ProbedPort = (message, required, tag = "2"),
    }
    TcpSocket {
        port: ProbedPort = (message, required, tag = "1"),
    }
    Grpc {
        port: i32 = (int32, tag = "1"),
    }
    Status {
        phase: String = (string, tag = "1"),
        conditions: Vec<Condition> = (message, repeated, tag = "2"),
        message: String = (string, tag = "3"),
        reason: String = (string, tag = "4"),
        container_statuses: Vec<ContainerStatus> = (message, repeated, tag = "8"),
        init_container_statuses: Vec<ContainerStatus> = (message, repeated, tag = "10"),
    }
    Condition {
        r#type: String = (string, tag = "1"),
        status: String = (string, tag = "2"),
        last_transition_time: Option<Time> = (message, optional, tag = "4"),
        reason: String = (string, tag = "5"),
        message: String = (string, tag = "6"),
    }
    ContainerStatus {
        name: String = (string, tag = "1"),
        state: ContainerState = (message, required, tag = "2"),
        last_state: ContainerState = (message, required, tag = "3"),
        ready: bool = (bool, tag = "4"),
        restart_count: i32 = (int32, tag = "5"),
        started: bool = (bool, tag = "9"),
    }
    ContainerState {
        waiting: Option<Waiting> = (message, optional, tag = "1"),
        running: Option<Running> = (message, optional, tag = "2"),
        terminated: Option<Terminated> = (message, optional, tag = "3"),
    }
    Waiting {
        reason: String = (string, tag = "1"),
        message: String = (string, tag = "2"),
    }
    Running {
        started_at: Option<Time> = (message, optional, tag = "1"),
    }
    Terminated {
        exit_code: i32 = (int32, tag = "1"),
        reason: String = (string, tag = "3"),
        started_at: Option<Time> = (message, optional, tag = "5"),
        finished_at: Option<Time> = (message, optional, tag = "6"),
    }
}

#[derive(Clone, Copy, prost::Message)]
pub struct Time {
    #[prost(int64, tag = "1")]
    seconds: i64,
}

/// Protobuf writes an unset time as an empty message, and a container that never ran starts at the epoch.
pub fn seconds(time: Option<Time>) -> Option<Seconds> {
    time.map(|time| time.seconds)
        .filter(|seconds| (1..=Timestamp::MAX.as_second()).contains(seconds))
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self {
            seconds: Timestamp::deserialize(deserializer)?.as_second(),
        })
    }
}

/// An `IntOrString`: its number is 0 when it is a name.
#[derive(Clone, prost::Message)]
pub struct ProbedPort {
    #[prost(int32, tag = "2")]
    pub number: i32,
    #[prost(string, tag = "3")]
    pub name: String,
}

impl<'de> Deserialize<'de> for ProbedPort {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let port = Value::deserialize(deserializer)?;
        Ok(Self {
            number: port
                .as_i64()
                .and_then(|number| number.try_into().ok())
                .unwrap_or(0),
            name: port.as_str().unwrap_or_default().to_owned(),
        })
    }
}

impl ProbeHandler {
    pub fn port(&self) -> Option<ProbedPort> {
        let http = self.http_get.as_ref().map(|get| &get.port);
        let tcp = self.tcp_socket.as_ref().map(|socket| &socket.port);
        let grpc = self.grpc.as_ref().map(|grpc| ProbedPort {
            number: grpc.port,
            name: String::new(),
        });
        http.or(tcp).cloned().or(grpc)
    }
}
