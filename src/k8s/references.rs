//! What a pod's spec or a ConfigMap refers to: the addresses that it is set to call, and the objects that it mounts.

use super::core::{Container, PodSpec};
use super::{declared_containers, items, text};
use crate::logs::{Address, capture, pattern};

const MOST_DESTINATIONS: usize = 64;
const LONGEST_VALUE: usize = 64 << 10;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct References {
    pub destinations: Box<[Destination]>,
    pub mounts: Box<[Mount]>,
}

/// An address in a setting. Its text is raw.
#[derive(Debug, Clone, PartialEq)]
pub struct Destination {
    pub address: Address,
    pub origin: Origin,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Origin {
    Env {
        container: Box<str>,
        name: Box<str>,
        /// The variable that gives the port, when another one does.
        port_name: Option<Box<str>>,
    },
    /// The command, the arguments or a readiness probe's command.
    Command { container: Box<str> },
    /// A key of a ConfigMap.
    Key {
        key: Box<str>,
        port_key: Option<Box<str>>,
    },
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mount {
    /// `ConfigMap`, `Secret`, `PersistentVolumeClaim` or `ServiceAccount`.
    pub kind: &'static str,
    pub name: Box<str>,
    /// Set when only this key is used.
    pub key: Option<Box<str>>,
}

impl References {
    pub fn of(spec: &PodSpec) -> Self {
        let containers = || declared_containers(spec).map(|(container, _)| container);
        let mut mounts = volumes(spec);
        containers().for_each(|container| mounts.extend(imports(container)));
        mounts.sort();
        mounts.dedup();
        Self {
            destinations: containers()
                .flat_map(destinations)
                .take(MOST_DESTINATIONS)
                .collect(),
            mounts: mounts.into(),
        }
    }
}

/// The addresses in a ConfigMap, whether its keys are variables or whole files.
pub fn destinations_in<'a>(
    data: impl IntoIterator<Item = (&'a str, &'a str)>,
) -> Box<[Destination]> {
    let data: Vec<_> = data.into_iter().collect();
    let found = in_settings(&data).map(|(address, key, port_key)| Destination {
        address,
        origin: Origin::Key {
            key: key.into(),
            port_key: port_key.map(Box::from),
        },
    });
    found.take(MOST_DESTINATIONS).collect()
}

fn destinations(container: &Container) -> Vec<Destination> {
    let variables = items(&container.env).iter();
    let variables: Vec<_> = variables
        .map(|it| (it.name.as_str(), text(&it.value)))
        .collect();
    let mut found: Vec<_> = in_settings(&variables)
        .map(|(address, name, port_name)| Destination {
            address,
            origin: Origin::Env {
                container: container.name.as_str().into(),
                name: name.into(),
                port_name: port_name.map(Box::from),
            },
        })
        .collect();
    let probe = container
        .readiness_probe
        .as_ref()
        .and_then(|probe| probe.exec.as_ref()?.command.as_ref());
    let words = items(&container.command)
        .iter()
        .chain(items(&container.args));
    let command: Vec<&str> = words
        .chain(probe.into_iter().flatten())
        .map(String::as_str)
        .collect();
    found.extend(
        in_text(&without_printed(&command.join(" ")))
            .into_iter()
            .map(|address| Destination {
                address,
                origin: Origin::Command {
                    container: container.name.as_str().into(),
                },
            }),
    );
    found
}

/// A here-document that a script only prints names nothing that is called. One that it saves or pipes may.
fn without_printed(script: &str) -> String {
    let opening = pattern!(r#"(?:^|[ ;])cat (?:>&2 )?<<-?['"]?([A-Za-z_]+)['"]?(?: >&2)? *$"#);
    let mut kept = Vec::new();
    let mut end: Option<&str> = None;
    for line in script.lines() {
        match end {
            Some(mark) if line.trim() == mark => end = None,
            Some(_) => {}
            None => {
                end = capture(opening, line);
                kept.push(line);
            }
        }
    }
    kept.join("\n")
}

/// Each address with the name of its setting, and of the one that gives its port, as `DB_PORT` does for `DB_HOST`.
fn in_settings<'a>(
    settings: &[(&'a str, &'a str)],
) -> impl Iterator<Item = (Address, &'a str, Option<&'a str>)> {
    settings.iter().flat_map(move |&(name, value)| {
        let Some(stem) = stem_of_host(name, value) else {
            let may_hold_one = value.contains("://") || !crate::text::is_secret_name(name);
            let found = if may_hold_one {
                in_text(value)
            } else {
                Vec::new()
            };
            return found
                .into_iter()
                .map(|address| (address, name, None))
                .collect();
        };
        let port = settings.iter().find_map(|(other, port)| {
            let is_sibling =
                !stem.is_empty() && other.strip_prefix(stem)?.eq_ignore_ascii_case("port");
            is_sibling.then_some((*other, port.parse().ok()?))
        });
        let address = Address {
            host: value.to_owned(),
            port: port.map(|(_, port)| port),
        };
        let is_remote = !address.is_local();
        Vec::from_iter(is_remote.then_some((address, name, port.map(|(name, _)| name))))
    })
}

/// The `DB_` of `DB_HOST`, if the setting is a host and nothing else.
fn stem_of_host<'a>(name: &'a str, value: &str) -> Option<&'a str> {
    let is_host = pattern!(r"^[a-z0-9](?:[a-z0-9.-]*[a-z0-9])?$").is_match(value)
        && !pattern!(r"^(?:[0-9]+|true|false|yes|no|on|off|none|auto)$").is_match(value);
    let ending =
        pattern!(r"(?i-u)(?:host|hostname|server|addr|address|endpoint|broker|upstream)s?$");
    let is_own =
        pattern!(r"(?i-u)^host(?:name)?$|allowed|bind|listen|advertise|public|external|virtual");
    let stem = &name[..is_host.then(|| ending.find(name))??.start()];
    (!is_own.is_match(name)).then_some(stem)
}

/// The addresses in a value, a command or a file, leaving out comments and the pod's own.
fn in_text(text: &str) -> Vec<Address> {
    let spelled_out = pattern!(concat!(
        r#"(?:\s-h|--host|(?-u:\b)host(?:name)?"?)(?: ?[=:] ?| )["']?([a-z][a-z0-9.-]*)["']?(?:[\s,]+(?:-[pP] ?|(?:--|")?port"? ?[=: ] ?)["']?([0-9]{2,5}))?(?:$|[\s,;"'])"#,
        r#"|\(["']([a-z][a-z0-9.-]*)["'], ?([0-9]{2,5})\)|(?-u:\b)nc (?:-[a-z]+ ?[0-9]* )*([a-z][a-z0-9.-]*) ([0-9]{2,5})"#,
    ));
    if text.len() > LONGEST_VALUE || !text.contains([':', ' ', '=']) {
        return Vec::new();
    }
    let lines = text
        .lines()
        .filter(|line| !line.trim_start().starts_with('#'));
    let text = lines.collect::<Vec<_>>().join("\n");
    let mut found = Address::written_in(&text);
    for groups in spelled_out.captures_iter(&text) {
        let mut parts = groups.iter().skip(1).flatten().map(|part| part.as_str());
        let host = parts.next().unwrap_or_default().to_owned();
        if found.iter().all(|known| known.host != host) {
            found.push(Address {
                host,
                port: parts.next().and_then(|port| port.parse().ok()),
            });
        }
    }
    found.retain(|address| !address.is_local());
    found
}

fn mount(kind: &'static str, name: &str, key: Option<&str>) -> Mount {
    Mount {
        kind,
        name: name.into(),
        key: key.map(Box::from),
    }
}

fn imports(container: &Container) -> Vec<Mount> {
    let mut mounts = Vec::new();
    for source in items(&container.env)
        .iter()
        .filter_map(|it| it.value_from.as_ref())
    {
        mounts.extend(
            source
                .config_map_key_ref
                .iter()
                .map(|it| mount("ConfigMap", &it.name, Some(&it.key))),
        );
        mounts.extend(
            source
                .secret_key_ref
                .iter()
                .map(|it| mount("Secret", &it.name, None)),
        );
    }
    for source in items(&container.env_from) {
        mounts.extend(
            source
                .config_map_ref
                .iter()
                .map(|it| mount("ConfigMap", &it.name, None)),
        );
        mounts.extend(
            source
                .secret_ref
                .iter()
                .map(|it| mount("Secret", &it.name, None)),
        );
    }
    mounts
}

fn volumes(spec: &PodSpec) -> Vec<Mount> {
    let account = spec.service_account_name.iter();
    let mut mounts: Vec<_> = account
        .map(|name| mount("ServiceAccount", name, None))
        .collect();
    for volume in items(&spec.volumes) {
        mounts.extend(
            volume
                .config_map
                .iter()
                .map(|it| mount("ConfigMap", &it.name, None)),
        );
        mounts.extend(
            volume
                .secret
                .iter()
                .map(|it| mount("Secret", text(&it.secret_name), None)),
        );
        let claim = volume.persistent_volume_claim.iter();
        mounts.extend(claim.map(|it| mount("PersistentVolumeClaim", &it.claim_name, None)));
        for source in volume.projected.iter().flat_map(|it| items(&it.sources)) {
            mounts.extend(
                source
                    .config_map
                    .iter()
                    .map(|it| mount("ConfigMap", &it.name, None)),
            );
            mounts.extend(
                source
                    .secret
                    .iter()
                    .map(|it| mount("Secret", &it.name, None)),
            );
        }
    }
    mounts
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn shown(destinations: &[Destination]) -> Vec<String> {
        destinations
            .iter()
            .map(|it| it.address.to_string())
            .collect()
    }

    #[test]
    fn addresses_are_found_in_variables_and_commands() {
        let variables = [
            ("PGHOST", "db"),
            ("PGPORT", "5433"),
            ("BROKERS", "a:9092,b.mq:9092"),
            ("STORE", "redis://me:12345@kv/0"),
            ("BIND_ADDR", "0.0.0.0:80"),
            ("ALLOWED_HOSTS", "web"),
            ("SERVICE_NAME", "cart"),
            ("PASSWORD", "me:4711"),
            ("OPENS", "09:30"),
        ];
        let env: Vec<_> = variables
            .map(|(name, value)| json!({"name": name, "value": value}))
            .into();
        let spec = json!({"containers": [{"name": "app", "env": env, "args": ["cli", "-h", "queue", "-p", "7000"]}]});
        let found = References::of(&crate::k8s::typed(&spec).unwrap());
        assert_eq!(
            shown(&found.destinations),
            ["db:5433", "a:9092", "b.mq:9092", "kv", "queue:7000"]
        );
    }

    #[test]
    fn addresses_are_found_in_files() {
        let files = [
            (
                "nginx.conf",
                "# proxy_pass http://old;\nupstream a { server web:80; }\nlisten 0.0.0.0:80;",
            ),
            ("app.yaml", "db:\n  host: pg.data\n  port: 5432\n"),
        ];
        assert_eq!(shown(&destinations_in(files)), ["web:80", "pg.data:5432"]);
    }
}
