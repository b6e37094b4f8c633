//! What a pod may do to its node.

use super::{
    Image, Rule, Scope::*, Site, When::*, containers, graded, hit, listed, movement, require,
    revert,
};
use crate::diff::{
    Level::*,
    tree::{Node, Pair},
};

const KERNEL_CAPABILITIES: &str = "ALL SYS_ADMIN SYS_MODULE SYS_PTRACE NET_ADMIN BPF SYS_RAWIO";
const SENSITIVE_PATHS: [&str; 9] = [
    "/etc",
    "/proc",
    "/root",
    "/dev",
    "/var/lib/kubelet",
    "/var/lib/docker",
    "/var/lib/containerd",
    "/run/containerd",
    "/run/crio",
];

pub const RULES: &[Rule] = &[
    Rule {
        name: "privileged",
        level: High,
        about: "A container becomes privileged, or a Windows host process.",
        on: Written(Containers),
        check: |site| {
            let flag = site
                .sets("securityContext.privileged", "true")
                .or(site.sets("securityContext.windowsOptions.hostProcess", "true"))?;
            let fix = format!(
                "Remove `{}: true`, and add only the capabilities that it needs under `securityContext.capabilities.add`",
                flag.name
            );
            hit(
                flag,
                format!(
                    "runs with `{}: true`, which gives it full access to the node",
                    flag.name
                ),
                fix,
            )
        },
    },
    Rule {
        name: "host-namespace",
        level: High,
        about: "A pod turns on `hostNetwork`, `hostPID`, `hostIPC` or `hostProcess`.",
        on: Written(Pods),
        check: |site| {
            let paths = [
                "hostNetwork",
                "hostPID",
                "hostIPC",
                "securityContext.windowsOptions.hostProcess",
            ];
            let flags: Vec<Pair> = paths
                .into_iter()
                .filter_map(|path| site.sets(path, "true"))
                .collect();
            let names = flags
                .iter()
                .map(|flag| format!("`{}: true`", flag.name))
                .collect::<Vec<_>>()
                .join(" and ");
            hit(
                *flags.first()?,
                format!("sets {names}, so its pods share the node's own namespaces"),
                format!("Remove {names}"),
            )
        },
    },
    Rule {
        name: "host-path",
        level: High,
        about: "A pod gains a `hostPath` volume. Medium if it is mounted read-only and is not a system directory or a socket.",
        on: Written(Pods),
        check: |site| {
            let before = site.pod.old.all("volumes.hostPath.path");
            let gained = site
                .pod
                .new
                .key("volumes")
                .items()
                .iter()
                .filter_map(|volume| {
                    let path = volume.at("hostPath.path");
                    require(
                        path.is_set()
                            && site.is_written(path)
                            && !before.iter().any(|old| old.is(path.text())),
                    )?;
                    let is_mild =
                        is_read_only(site, volume.key("name").text()) && !is_sensitive(path.text());
                    Some((if is_mild { Medium } else { High }, path))
                });
            let (level, path) = gained.rev().max_by_key(|(level, _)| *level)?;
            let fix = format!(
                "Replace the hostPath `{path}` with an emptyDir or a claim, or mount a narrower path with `readOnly: true`"
            );
            graded(
                level,
                path,
                format!("mounts `{path}` from the node, which exposes the node's files to the pod"),
                fix,
            )
        },
    },
    Rule {
        name: "capability-added",
        level: High,
        about: "A container gains a kernel-level capability. Medium for other capabilities, and low for NET_BIND_SERVICE.",
        on: Written(Containers),
        check: |site| {
            let level_of =
                |name: &&Node| match name.text().to_uppercase().trim_start_matches("CAP_") {
                    name if listed(KERNEL_CAPABILITIES, name) => High,
                    "NET_BIND_SERVICE" => Low,
                    _ => Medium,
                };
            let mut added = site.at("securityContext.capabilities.add").added_items();
            added.retain(|name| {
                site.is_written(name)
                    || site
                        .at("securityContext.capabilities.add")
                        .gained()
                        .is_some()
            });
            let worst = added.iter().copied().max_by_key(level_of)?;
            let names = added
                .iter()
                .map(|name| name.text())
                .collect::<Vec<_>>()
                .join(", ");
            graded(
                level_of(&worst),
                worst,
                format!("gains the Linux capability {names}"),
                format!("Remove {names} from `securityContext.capabilities.add`"),
            )
        },
    },
    Rule {
        name: "runs-as-root",
        level: High,
        about: "`runAsUser` becomes 0, or `runAsNonRoot` becomes false, for a pod or a container.",
        on: Written(Pods),
        check: |site| {
            let sets = |key, value| {
                in_effect(site, key)
                    .into_iter()
                    .find_map(|pair| pair.became(value).filter(|pair| site.is_written(pair.new)))
            };
            let setting = sets("runAsUser", "0").or_else(|| sets("runAsNonRoot", "false"))?;
            let what = format!(
                "sets `{}: {}`, which lets it run as root",
                setting.name, setting.new
            );
            hit(
                setting,
                what,
                "Set `runAsNonRoot: true` with a `runAsUser` above 0, and use `fsGroup` if it needs to own a volume",
            )
        },
    },
    Rule {
        name: "hardening-lost",
        level: Medium,
        about: "`runAsNonRoot`, `readOnlyRootFilesystem` or `drop: [ALL]` is lost, or privilege escalation is allowed.",
        on: Written(Pods),
        check: |site| {
            let stays = |key| in_effect(site, key).into_iter();
            let weakened = stays("runAsNonRoot")
                .find(|flag| flag.old.is("true") && !flag.new.exists())
                .or_else(|| stays("readOnlyRootFilesystem").find_map(|flag| flag.ceased("true")))
                .or_else(|| {
                    stays("allowPrivilegeEscalation")
                        .find_map(|flag| flag.became("true").or(flag.ceased("false")))
                })
                .or_else(|| {
                    stays("capabilities.drop")
                        .find(|drop| drop.old.has("ALL") && !drop.new.has("ALL"))
                })?;
            let Pair { name, old, new } = weakened;
            let fix = if old.exists() {
                format!("Set `{name}: {old}` in the securityContext again")
            } else {
                format!("Set `{name}: false`")
            };
            hit(
                weakened,
                format!("is confined less, as `{name}` goes from {old} to {new}"),
                fix,
            )
        },
    },
    Rule {
        name: "sandbox-off",
        level: Medium,
        about: "seccomp or AppArmor becomes Unconfined, or `/proc` is unmasked.",
        on: Written(Pods),
        check: |site| {
            let settings = ["seccompProfile.type", "appArmorProfile.type", "procMount"]
                .into_iter()
                .flat_map(|key| in_effect(site, key));
            let legacy = site
                .root
                .at("spec.template.metadata.annotations")
                .fields()
                .filter(|mark| mark.name.contains(".security."));
            let off = settings
                .chain(legacy)
                .find_map(|setting| setting.became("Unconfined").or(setting.became("Unmasked")))?;
            hit(
                off,
                format!(
                    "turns a kernel sandbox off with `{}: {}`",
                    off.name, off.new
                ),
                "Use the `RuntimeDefault` profile and the `Default` procMount",
            )
        },
    },
    Rule {
        name: "host-port",
        level: Medium,
        about: "A container gains a `hostPort`.",
        on: Written(Containers),
        check: |site| {
            let before = site.here.old.all("ports.hostPort");
            let is_new = |port: &&Node| {
                !port.is("0")
                    && site.is_written(port)
                    && !before.iter().any(|old| old.is(port.text()))
            };
            let port = site
                .here
                .new
                .all("ports.hostPort")
                .into_iter()
                .find(is_new)?;
            hit(
                port,
                format!("opens port {port} on the node itself"),
                format!("Remove `hostPort: {port}` and reach it through a Service"),
            )
        },
    },
    Rule {
        name: "identity-changed",
        level: Medium,
        about: "A pod runs as another service account, or its token starts to be mounted.",
        on: Changed(AnyKind),
        check: |site| {
            let spec = if site.kind() == "ServiceAccount" {
                site.root
            } else {
                site.pod
            };
            if let Some(mount) = spec.key("automountServiceAccountToken").ceased("false") {
                return hit(
                    mount,
                    "now mounts an API token into its pods",
                    "Set `automountServiceAccountToken` to false, unless it calls the Kubernetes API",
                );
            }
            let account = site.pod.key("serviceAccountName").changed()?;
            let [old, new] = [account.old, account.new].map(|name| {
                if name.is_set() {
                    name.text()
                } else {
                    "default"
                }
            });
            require(old != new)?;
            let subject = crate::text::shell_word(&format!(
                "--as=system:serviceaccount:{}:{new}",
                site.entry.namespace
            ));
            let fix = format!(
                "Check its rights with `kubectl auth can-i --list {subject}{}`",
                site.namespace_flag()
            );
            hit(
                account,
                format!("runs as the service account {new} instead of {old}, with other rights"),
                fix,
            )
        },
    },
    Rule {
        name: "image-source-changed",
        level: Medium,
        about: "An image comes from another registry or repository.",
        on: Changed(Containers),
        check: |site| {
            let image = site.at("image").replaced()?;
            let [old, new] = [image.old, image.new].map(|side| Image::parse(side.text()));
            require(old.origin() != new.origin())?;
            let fix = format!(
                "Confirm that you trust {} and that the nodes can pull from it. Otherwise: {}",
                new.repository,
                revert(image)
            );
            hit(
                image,
                format!(
                    "takes its image from another supplier, as it changes {}",
                    movement(image)
                ),
                fix,
            )
        },
    },
];

/// A security setting as each container ends up with it: its own, or else the pod's.
fn in_effect<'a>(site: &Site<'a>, path: &'a str) -> Vec<Pair<'a>> {
    let shared = site.pod.key("securityContext").at(path);
    let all = containers(site.pod);
    let own = |container: &Pair<'a>| container.key("securityContext").at(path);
    let mut settings: Vec<Pair> = all
        .iter()
        .map(|container| {
            Site {
                here: *container,
                ..*site
            }
            .in_effect(path)
        })
        .collect();
    let moves = all
        .iter()
        .map(own)
        .any(|own| own.old.exists() != own.new.exists());
    if !site.is_whole() && moves {
        // The other containers may set it behind a gap, so only those that show it count.
        settings = settings
            .into_iter()
            .zip(&all)
            .filter(|(_, container)| own(container).latest().exists())
            .map(|(setting, _)| setting)
            .collect();
    }
    if !site.is_whole() && (!moves || shared.new.exists()) {
        settings.push(shared);
    }
    settings
}

fn is_read_only(site: &Site<'_>, volume: &str) -> bool {
    let lists = site.pod.new.find("volumeMounts");
    let mut mounts = lists
        .iter()
        .flat_map(|list| list.items())
        .filter(|mount| mount.key("name").is(volume))
        .peekable();
    mounts.peek().is_some() && mounts.all(|mount| mount.key("readOnly").is("true"))
}

fn is_sensitive(path: &str) -> bool {
    let path = std::path::Path::new(
        path.strip_prefix("/var")
            .filter(|rest| rest.starts_with("/run"))
            .unwrap_or(path),
    );
    let is_harmless = [
        "/etc/localtime",
        "/etc/machine-id",
        "/etc/os-release",
        "/etc/ssl/certs",
    ]
    .iter()
    .any(|file| path.starts_with(file));
    let overlaps = |sensitive: &&str| {
        path.starts_with(sensitive) || std::path::Path::new(sensitive).starts_with(path)
    };
    !is_harmless
        && (SENSITIVE_PATHS.iter().any(overlaps)
            || path.extension().is_some_and(|end| end == "sock"))
}
