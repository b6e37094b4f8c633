//! The host and port in a connection error or a setting.

use std::fmt;
use std::net::IpAddr;

use super::entry::Entry;
use super::{capture, pattern};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Address {
    pub host: String,
    pub port: Option<u16>,
}

/// Endings that make `name:12` a place in a source file.
const SOURCE_FILES: [&str; 20] = [
    "kt", "cs", "cpp", "scala", "erl", "lua", "go", "java", "py", "js", "ts", "rs", "rb", "c",
    "cc", "php", "yaml", "yml", "json", "conf",
];

impl Address {
    /// Every address in the text, those that a resolver names outright first.
    pub fn all_in(text: &str) -> Vec<Self> {
        let named = pattern!(concat!(
            r#"(?i-u:lookup|bad address|UnknownHostException:|\bENOTFOUND|EAI_AGAIN|host name|resolve(?: host:?| server)?|can't find"#,
            r#"|server (?:at|on|host)|in upstream|remote host|unknown host:?|\bhost ?[=:]) ?["'(]?([A-Za-z0-9][A-Za-z0-9.-]*)(?::([0-9]{2,5}))?"#,
            r"|([A-Za-z0-9][A-Za-z0-9.-]*) port ([0-9]{2,5})",
            r"|(?-u:\b)nc (?:-[a-z]+ ?[0-9]* )*([A-Za-z0-9][A-Za-z0-9.-]*) ([0-9]{2,5})",
        ));
        let stated_port = capture(pattern!(r"(?-u:\b)port[ =:]+([0-9]{2,5})"), text)
            .and_then(|port| port.parse().ok());

        // A proxy names its own client and the host that it was asked for, and called neither.
        let text = pattern!(r#", (?:client: [^,]*|server: [^,]*|host: "[^"]*"|referrer: "[^"]*")"#)
            .replace_all(text, "");
        Self::matching(&[named, url(), pair()], &text, stated_port)
    }

    /// The URLs and the pairs of host and port, as a setting has them.
    pub fn written_in(text: &str) -> Vec<Self> {
        Self::matching(&[url(), pair()], text, None)
    }

    fn matching(patterns: &[&regex::Regex], text: &str, stated_port: Option<u16>) -> Vec<Self> {
        // Neighbours in a list each need a separator of their own.
        let text = text.replace(',', ", ");
        let mut found: Vec<Self> = Vec::new();
        for groups in patterns
            .iter()
            .flat_map(|pattern| pattern.captures_iter(&text))
        {
            let mut parts = groups.iter().skip(1).flatten().map(|part| part.as_str());
            let host = parts
                .next()
                .unwrap_or_default()
                .trim_end_matches('.')
                .to_ascii_lowercase();
            let port = parts
                .next()
                .and_then(|port| port.parse().ok())
                .or(stated_port);
            match found.iter_mut().find(|known| known.host == host) {
                Some(known) => known.port = known.port.or(port),
                // Port 53 is the resolver that was asked, not what the program wanted.
                None if is_host(&host) && port != Some(53) => found.push(Self { host, port }),
                None => {}
            }
        }
        found
    }

    pub fn in_url(text: &str) -> Option<Self> {
        let found = url().captures(text)?;
        Some(Self {
            host: found
                .get(1)?
                .as_str()
                .trim_end_matches('.')
                .to_ascii_lowercase(),
            port: found.get(2).and_then(|port| port.as_str().parse().ok()),
        })
    }

    /// The address in a line such as `listening on :8080`. Its host is empty if the line names none.
    pub fn listened_on(line: &str) -> Option<Self> {
        let announcement = pattern!(concat!(
            r"(?i-u:\b(?:listen(?:ing|s)?|serving|(?:running|started|bound) (?:on|to)|running at|server started)\b)",
            r#".*?(?:([A-Za-z0-9.]*):|port(?:\(s\))?[ =:"]+| on )([0-9]{2,5})(?:$|[^0-9.:-]|\.(?:$|[^0-9]))"#,
        ));
        let message = Entry::parse(line).message;
        let found = announcement.captures(&message)?;
        let host = found.get(1).map_or("", |host| host.as_str()).to_owned();
        Some(Self {
            host,
            port: found.get(2)?.as_str().parse().ok(),
        })
    }

    pub fn is_loopback(&self) -> bool {
        self.host == "localhost" || self.host.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback())
    }

    pub fn is_ip(&self) -> bool {
        self.host.parse::<IpAddr>().is_ok()
    }

    pub fn is_local(&self) -> bool {
        self.is_loopback() || self.host == "0.0.0.0"
    }

    /// The Service and namespace that the host would mean to a pod in `namespace`.
    /// Two labels may be either that or a public name: only the cluster can tell.
    pub fn service<'a>(&'a self, namespace: &'a str) -> Option<(&'a str, &'a str)> {
        if self.is_ip() || self.is_local() {
            return None;
        }
        let labels: Vec<&str> = self.host.split('.').collect();
        let inside = labels.iter().position(|label| *label == "svc");
        match (labels.get(..inside.unwrap_or(labels.len()))?, inside) {
            ([name], _) => Some((name, namespace)),
            ([name, namespace], _) | ([_, name, namespace], Some(_)) => Some((name, namespace)),
            _ => None,
        }
    }
}

fn pair() -> &'static regex::Regex {
    // What goes on with another `:` and a digit is a time of day, and an image has a path before its tag.
    pattern!(
        r"(?:^|[^A-Za-z0-9./:_-]|[^A-Za-z0-9][/:]|-[hH])([A-Za-z0-9][A-Za-z0-9.-]*)(?:/[0-9.]+|/<unresolved>)?:([0-9]{2,5})(?:$|[^A-Za-z0-9:.@-]|[:.](?:$|[^0-9]))"
    )
}

fn url() -> &'static regex::Regex {
    pattern!(r"[a-z0-9]://(?:[^/@\s]*@)?([A-Za-z0-9][A-Za-z0-9.-]*)(?::([0-9]{2,5}))?")
}

fn is_host(host: &str) -> bool {
    const WORDS: [&str; 14] = [
        "host", "hostname", "name", "address", "failed", "error", "for", "of", "on", "the", "to",
        "net", "line", "tcp",
    ];
    let is_name = host.starts_with(|c: char| c.is_ascii_alphabetic())
        && !WORDS.contains(&host)
        && !host
            .rsplit_once('.')
            .is_some_and(|(_, ending)| SOURCE_FILES.contains(&ending));
    is_name || host.parse::<IpAddr>().is_ok()
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.port {
            Some(port) => write!(f, "{}:{port}", self.host),
            None => f.write_str(&self.host),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_host_is_found_in_the_errors_of_common_clients() {
        let cases = [
            (
                "main.go:41: dial tcp pg:5432: connect: connection refused",
                "pg:5432",
            ),
            (
                "dial tcp: lookup pg.shop on 10.96.0.10:53: no such host",
                "pg.shop",
            ),
            (
                "dial tcp server:8080: connect: connection refused",
                "server:8080",
            ),
            (
                "Couldn't resolve server kafka:9092 from the list",
                "kafka:9092",
            ),
            ("wget: bad address 'pg:8080'", "pg:8080"),
            (
                "wget: can't connect to remote host (10.96.4.2): Connection refused",
                "10.96.4.2",
            ),
            (
                "java.net.UnknownHostException: pg.shop.svc.cluster.local",
                "pg.shop.svc.cluster.local",
            ),
            ("Connection refused: pg/10.96.4.2:5432", "pg:5432"),
            ("Error: getaddrinfo ENOTFOUND pg", "pg"),
            (
                "HTTPConnectionPool(host='pg', port=80): Max retries exceeded",
                "pg:80",
            ),
            (
                r#"connection to server at "pg" (10.96.4.2), port 5432 failed"#,
                "pg:5432",
            ),
            (
                "curl: (7) Failed to connect to pg port 81 after 2 ms",
                "pg:81",
            ),
            ("at 03:00:12 cannot reach amqp://guest@mq/vhost", "mq"),
        ];
        for (message, address) in cases {
            assert_eq!(
                Address::all_in(message)
                    .first()
                    .map(Address::to_string)
                    .as_deref(),
                Some(address),
                "{message}"
            );
        }
        for text in [
            "2026-03-01T03:00:12Z timed out in pool.rs:88",
            r#"10.0.0.1 - - [02/Jan/2027:11:12:09 +0000] "GET / HTTP/1.1" 503"#,
            "pulled library/postgres:15",
        ] {
            assert_eq!(Address::all_in(text), [], "{text}");
        }
        assert_eq!(Address::all_in("a:9092,b:9092").len(), 2);
    }

    #[test]
    fn a_server_says_where_it_listens() {
        for (line, address) in [
            ("listening on :8080", Some(":8080")),
            (
                "2026-03-01T03:00:12Z INFO Uvicorn running on http://127.0.0.1:8000 (Press CTRL+C)",
                Some("127.0.0.1:8000"),
            ),
            ("Tomcat started on port(s): 8443 (https)", Some(":8443")),
            (r#"{"msg":"listening","port":3000}"#, Some(":3000")),
            ("listening on 10.0.0.1", None),
            ("started at 03:00:12", None),
        ] {
            assert_eq!(
                Address::listened_on(line)
                    .map(|found| found.to_string())
                    .as_deref(),
                address,
                "{line}"
            );
        }
    }

    #[test]
    fn a_host_means_a_service_only_in_the_forms_of_cluster_dns() {
        for (host, service) in [
            ("pg", Some(("pg", "here"))),
            ("pg.shop", Some(("pg", "shop"))),
            ("pg-0.pg.shop.svc.cluster.local", Some(("pg", "shop"))),
            ("api.example.com", None),
            ("10.0.0.1", None),
        ] {
            assert_eq!(
                Address {
                    host: host.into(),
                    port: None
                }
                .service("here"),
                service
            );
        }
    }
}
