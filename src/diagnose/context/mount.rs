//! A container's mounts, each with the volume behind it.

use std::fmt;

use super::container::Container;
use crate::diagnose::context::paths::is_under;
use crate::k8s::core::{Volume, VolumeMount};
use crate::k8s::{items, pod_data, text};

#[derive(Clone, Copy)]
pub struct Mount<'a> {
    pub mount: &'a VolumeMount,
    pub volume: &'a Volume,
}

impl<'a> Container<'a> {
    pub fn mounts(&self) -> impl Iterator<Item = Mount<'a>> + use<'a> {
        let volumes = self
            .pod
            .spec
            .as_ref()
            .map_or(&[][..], |spec| items(&spec.volumes));
        let own = items(&self.spec.volume_mounts).iter();
        own.filter(|mount| !mount.name.starts_with("kube-api-access-"))
            .filter_map(move |mount| {
                let volume = volumes.iter().find(|volume| volume.name == mount.name)?;
                Some(Mount { mount, volume })
            })
    }

    /// The innermost mount that holds the path.
    pub fn mount_of(&self, path: &str) -> Option<Mount<'a>> {
        self.mounts()
            .filter(|mount| is_under(path, mount.path()))
            .max_by_key(|mount| mount.path().len())
    }
}

impl<'a> Mount<'a> {
    pub fn name(&self) -> &'a str {
        &self.mount.name
    }

    pub fn path(&self) -> &'a str {
        &self.mount.mount_path
    }

    /// Whether a new pod gets an empty one.
    pub fn ends_with_pod(&self) -> bool {
        pod_data::ends_with_pod(self.volume)
    }

    /// Whether its files come from API objects, and not from the program.
    pub fn is_configuration(&self) -> bool {
        let volume = self.volume;
        volume.config_map.is_some()
            || volume.secret.is_some()
            || volume.projected.is_some()
            || volume.downward_api.is_some()
    }

    pub fn is_read_only(&self) -> bool {
        let claim = self.volume.persistent_volume_claim.as_ref();
        self.is_configuration()
            || self.mount.read_only == Some(true)
            || claim.is_some_and(|claim| claim.read_only == Some(true))
    }

    pub fn may_hold_data(&self, container: &Container<'_>) -> bool {
        self.ends_with_pod()
            && pod_data::holds_data(container.spec, self.mount, &container.known_ports())
    }
}

impl fmt::Display for Mount<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let volume = self.volume;
        if let Some(claim) = &volume.persistent_volume_claim {
            write!(f, "PersistentVolumeClaim {}", claim.claim_name)
        } else if let Some(map) = &volume.config_map {
            write!(f, "ConfigMap {}", map.name)
        } else if let Some(secret) = &volume.secret {
            write!(f, "Secret {}", text(&secret.secret_name))
        } else if let Some(host) = &volume.host_path {
            write!(f, "the node's hostPath {}", host.path)
        } else if volume.empty_dir.is_some() {
            write!(f, "the emptyDir volume {}", volume.name)
        } else {
            write!(f, "the volume {}", volume.name)
        }
    }
}
