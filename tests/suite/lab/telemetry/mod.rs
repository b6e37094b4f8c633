//! A rule in a real Prometheus, through a real Alertmanager, to an incident.

mod paging;
mod stacks;

use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener};
use std::path::PathBuf;
use std::process::{Child, Command};

use serde_json::{Value, json};

use crate::support::cluster::{self, Namespace};
use crate::support::{Background, Home, holds, until};

const HEALTHY_WORKLOAD: &str = "
apiVersion: apps/v1
kind: Deployment
metadata: {name: mailer}
spec:
  selector: {matchLabels: {app: mailer}}
  template:
    metadata: {labels: {app: mailer}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
      - {name: app, image: 'localhost:5000/app:1', command: [sleep, '3600']}
";

/// A program on a loopback port of its own choosing, killed when dropped.
struct Server {
    child: Child,
    log: PathBuf,
}

impl Server {
    /// Runs the first of `names` that is installed. Its configuration is JSON, which is also YAML.
    fn start(folder: &Home, names: &[&str], configuration: Value, flags: &[&str]) -> Self {
        let configuration = folder.write(&format!("{}.yml", names[0]), configuration.to_string());
        let log = folder.path(&format!("{}.log", names[0]));
        let spawn = |name: &&str| {
            let mut command = Command::new(name);
            command
                .arg("--config.file")
                .arg(&configuration)
                .arg("--web.listen-address=127.0.0.1:0")
                .args(flags);
            command
                .env_clear()
                .envs(&folder.environment)
                .current_dir(folder.path(""));
            command
                .stderr(std::fs::File::create(&log).unwrap())
                .spawn()
                .ok()
        };
        let child = names
            .iter()
            .find_map(spawn)
            .unwrap_or_else(|| panic!("install {}", names[0]));
        Self { child, log }
    }

    fn log_with(&self, words: &str) -> String {
        until(words, || {
            let log = std::fs::read_to_string(&self.log).unwrap();
            if log.contains(words) && log.ends_with('\n') {
                Ok(log)
            } else {
                Err(log)
            }
        })
    }

    fn address(&self) -> SocketAddr {
        address_after("Listening on", &self.log_with("Listening on")).unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn address_after(words: &str, output: &str) -> Result<SocketAddr, String> {
    let rest = output.split_once(words).map_or("", |(_, rest)| rest);
    let mut candidates = rest.split(|c: char| !c.is_ascii_digit() && c != '.' && c != ':');
    candidates
        .find_map(|word| word.parse().ok())
        .ok_or_else(|| output.to_owned())
}

/// Serves one page of metrics until the tests end.
fn exporter(page: impl Fn() -> String + Send + 'static) -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            BufReader::new(&stream)
                .lines()
                .map_while(Result::ok)
                .find(String::is_empty);
            let page = page();
            let head =
                "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Type: text/plain; version=0.0.4";
            let _ = write!(
                stream,
                "{head}\r\nContent-Length: {}\r\n\r\n{page}",
                page.len()
            );
        }
    });
    address
}

/// It finds Alertmanager through `alertmanagers.json`, which can be written once that has a port.
fn prometheus(folder: &Home, exporter: SocketAddr) -> Server {
    let rule = json!({"alert": "OutboxBacklog", "expr": "outbox_depth > 100"});
    folder.write(
        "rules.yml",
        json!({"groups": [{"name": "mail", "rules": [rule]}]}).to_string(),
    );
    let discovery = json!({"files": ["alertmanagers.json"], "refresh_interval": "1s"});
    let configuration = json!({
        "global": {"scrape_interval": "2s", "evaluation_interval": "2s"},
        "rule_files": ["rules.yml"],
        "alerting": {"alertmanagers": [{"file_sd_configs": [discovery]}]},
        "scrape_configs": [{"job_name": "mail", "honor_labels": true, "static_configs": [{"targets": [exporter]}]}],
    });
    // An alert lives for four resend delays, and must outlast a stall of a loaded machine.
    let flags = [
        "--storage.tsdb.path=metrics",
        "--rules.alert.resend-delay=15s",
    ];
    let server = Server::start(folder, &["prometheus"], configuration, &flags);
    server.log_with("ready to receive web requests");
    server
}

fn alertmanager(folder: &Home, webhook: SocketAddr, token: &str) -> Server {
    let receiver = json!({"url": format!("http://{webhook}/alerts"), "http_config": {"authorization": {"credentials": token}}});
    let configuration = json!({
        "route": {"receiver": "watchstand", "group_wait": "0s", "group_interval": "10s", "repeat_interval": "10s"},
        "receivers": [{"name": "watchstand", "webhook_configs": [receiver]}],
    });
    let flags = ["--storage.path=alerts", "--cluster.listen-address="];
    Server::start(
        folder,
        &["prometheus-alertmanager", "alertmanager"],
        configuration,
        &flags,
    )
}

/// Waits for an incident whose evidence quotes the metric, and checks that it is the only one.
fn assert_one_incident_quotes_the_metric(home: &Home, watch: &Background) {
    let quotes_metric = |evidence: &Value| {
        let excerpt = evidence["excerpt"].as_str().unwrap_or_default();
        excerpt.starts_with("outbox_depth{") && excerpt.contains("} is 4200")
    };
    let incidents = until("an incident quotes the metric", || {
        let run = home.run(&["incidents", "-o", "json"]);
        let incidents =
            serde_json::from_str::<Value>(&run.stdout).unwrap_or_default()["incidents"].take();
        match incidents[0]["findings"][0]["evidence"].as_array() {
            Some(evidence) if evidence.iter().any(quotes_metric) => Ok(incidents),
            _ => Err(format!("{run:?}\n{}", watch.output())),
        }
    });
    let [incident] = incidents.as_array().unwrap().as_slice() else {
        panic!("not one incident: {incidents:#}");
    };
    assert_eq!(incident["target"], "Deployment/mailer");
    assert_eq!(incident["steps"][0]["tool"], "query_metrics");
    assert_eq!(
        incident["steps"][0]["arguments"]["query"],
        "outbox_depth > 100"
    );
    assert_eq!(incident["actions"], json!([]));
}

#[test]
#[ignore = "needs a cluster"]
fn a_firing_rule_becomes_one_incident_by_polling_and_by_webhook() {
    let namespace = Namespace::new("alerts");
    namespace.apply(HEALTHY_WORKLOAD);
    namespace.kubectl(&["rollout", "status", "deployment/mailer", "--timeout=240s"]);

    let folder = Home::new();
    let page = format!(
        "outbox_depth{{namespace=\"{}\",deployment=\"mailer\"}} 4200\n",
        namespace.name
    );
    let prometheus = prometheus(&folder, exporter(move || page.clone()));
    let metrics = format!(
        "[telemetry]\ntimeout = '2m'\npoll = '1s'\nprometheus.url = 'http://{}'\n",
        prometheus.address()
    );

    let token = format!("{:x}", fastrand::u64(..));
    let pushed = cluster::home()
        .with_config(&metrics)
        .with("WATCHSTAND_WEBHOOK_TOKEN", &token);
    let listening = pushed.spawn(&["watch", "-n", &namespace.name, "--listen", "127.0.0.1:0"]);
    let webhook = until("the webhook listens", || {
        address_after("listening", &listening.output())
    });
    let alertmanager = alertmanager(&folder, webhook, &token);
    folder.write(
        "alertmanagers.json",
        json!([{"targets": [alertmanager.address()]}]).to_string(),
    );

    let polled = cluster::home().with_config(&format!(
        "{metrics}alertmanager.url = 'http://{}'\n",
        alertmanager.address()
    ));
    let polling = polled.spawn(&["watch", "-n", &namespace.name]);

    assert_one_incident_quotes_the_metric(&pushed, &listening);
    assert_one_incident_quotes_the_metric(&polled, &polling);
}
