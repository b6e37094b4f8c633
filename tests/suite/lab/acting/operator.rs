//! A namespace with a user who holds exactly the roles in `assets/rbac`, and people who log in as that user.

use std::path::PathBuf;
use std::sync::Once;

use serde_json::{Value, json};

use super::audit::{Audit, Request};
use crate::support::cluster::{Namespace, kubectl, try_kubectl};
use crate::support::{Home, Run, holds, repository, until};

/// A good look comes quickly, and no check runs out of time on a slow machine.
const QUICK_CHECKS: &str = "stable_for = '2s'\nverify_after = ['10m', '20m']";
const CLUSTER_WIDE: [&str; 3] = [
    "watchstand-read-cluster",
    "watchstand-act-nodes",
    "watchstand-act-drain",
];

pub struct Site {
    pub namespace: Namespace,
    login: Home,
    audit: Audit,
}

/// One person's machine, with its own store.
pub struct Operator {
    pub home: Home,
    namespace: String,
}

impl Site {
    pub fn new(purpose: &str) -> Self {
        Self::with_roles(
            purpose,
            &[
                "watchstand-read",
                "watchstand-read-cluster",
                "watchstand-act",
                "watchstand-act-config",
            ],
        )
    }

    pub fn with_roles(purpose: &str, roles: &[&str]) -> Self {
        static ROLES: Once = Once::new();
        ROLES.call_once(|| {
            _ = kubectl(&[
                "apply",
                "--server-side",
                "--force-conflicts",
                "--filename",
                repository("assets/rbac").to_str().unwrap(),
            ])
        });

        let namespace = Namespace::new(purpose);
        namespace.kubectl(&["create", "serviceaccount", "operator"]);
        let mut config: Value = serde_json::from_str(&kubectl(&[
            "config",
            "view",
            "--minify",
            "--flatten",
            "--output",
            "json",
        ]))
        .unwrap();
        config["users"][0]["user"] =
            json!({"token": namespace.kubectl(&["create", "token", "operator"]).trim()});
        config["contexts"][0]["context"]["namespace"] = namespace.name.as_str().into();
        let site = Self {
            audit: Audit::of(format!("system:serviceaccount:{}:operator", namespace.name)),
            namespace,
            login: Home::new(),
        };
        site.login.write("kubeconfig", config.to_string());
        roles.iter().for_each(|role| site.grant(role));
        site
    }

    pub fn grant(&self, role: &str) {
        let name = &self.namespace.name;
        let kind = if CLUSTER_WIDE.contains(&role) {
            "clusterrolebinding"
        } else {
            "rolebinding"
        };
        let account = format!("{name}:operator");
        self.namespace.kubectl(&[
            "create",
            kind,
            &format!("{name}-{role}"),
            "--clusterrole",
            role,
            "--serviceaccount",
            &account,
        ]);
        let [verb, resource] = match role {
            "watchstand-read" => ["list", "pods"],
            "watchstand-read-cluster" => ["list", "nodes"],
            "watchstand-act" => ["patch", "deployments"],
            "watchstand-act-config" => ["patch", "services"],
            "watchstand-act-gitops" => ["patch", "applications.argoproj.io"],
            "watchstand-act-drain" => ["list", "pods"],
            _ => ["patch", "nodes"],
        };
        let user = format!("system:serviceaccount:{account}");
        until("the role takes effect", || {
            self.namespace
                .try_kubectl(&["auth", "can-i", verb, resource, "--as", &user], "")
        });
    }

    pub fn kubeconfig(&self) -> PathBuf {
        self.login.path("kubeconfig")
    }

    pub fn operator(&self) -> Operator {
        let operator = Operator {
            home: Home::new().with("KUBECONFIG", self.kubeconfig()),
            namespace: self.namespace.name.clone(),
        };
        operator.set_policy("");
        operator
    }

    /// Runs kubectl as the administrator, whose requests are not counted.
    #[track_caller]
    pub fn kubectl(&self, words: &str) -> String {
        self.namespace
            .kubectl(&words.split(' ').collect::<Vec<_>>())
    }

    /// Applies the workload, and waits until it has rolled out.
    pub fn deploy(&self, workload: &Value) {
        self.namespace.apply(&workload.to_string());
        self.settle(&format!(
            "{}/{}",
            workload["kind"].as_str().unwrap(),
            workload["metadata"]["name"].as_str().unwrap()
        ));
    }

    /// Waits until the controller has nothing left to do, and says so.
    pub fn settle(&self, workload: &str) {
        self.kubectl(&format!("rollout status {workload} --timeout 240s"));
        until("the rollout is recorded as over", || {
            let status = self.namespace.get(workload)["status"].take();
            let mut conditions = status["conditions"].as_array().into_iter().flatten();
            let progressing = conditions
                .any(|it| it["type"] == "Progressing" && it["reason"] != "NewReplicaSetAvailable");
            holds(
                !progressing && status["currentRevision"] == status["updateRevision"],
                &status,
            )
        });
    }

    pub fn spec(&self, object: &str) -> Value {
        self.namespace.get(object)["spec"].take()
    }

    /// The names of the pods that are not on their way out.
    pub fn pods(&self, app: &str) -> Vec<String> {
        let listed: Value = serde_json::from_str(
            &self.kubectl(&format!("get pods --selector app={app} --output json")),
        )
        .unwrap();
        let metadata = listed["items"]
            .as_array()
            .unwrap()
            .iter()
            .map(|pod| &pod["metadata"]);
        metadata
            .filter(|pod| pod["deletionTimestamp"].is_null())
            .map(|pod| pod["name"].as_str().unwrap().to_owned())
            .collect()
    }

    /// The messages of Watchstand's Events.
    pub fn events(&self) -> Vec<String> {
        let listed = self.kubectl(r#"get events --field-selector source=watchstand --output jsonpath={range.items[*]}{.message}{"\n"}{end}"#);
        listed.lines().map(str::to_owned).collect()
    }

    /// All that the user has asked so far, none of which may be for a Secret. The log is written a
    /// little after each answer, so this waits for a last request of its own to show.
    pub fn requests(&self) -> Vec<Request> {
        let marker = format!("/version?marker={}", fastrand::u64(..));
        kubectl(&[
            "--kubeconfig",
            self.kubeconfig().to_str().unwrap(),
            "get",
            "--raw",
            &marker,
        ]);
        let requests = until("the audit log is up to date", || {
            let requests = self.audit.requests();
            holds(
                requests
                    .iter()
                    .any(|request| request.uri.starts_with(&marker)),
                "no marker",
            )
            .map(|()| requests)
        });
        assert!(
            !requests
                .iter()
                .any(|request| request.uri.contains("/secrets")),
            "{requests:#?}"
        );
        requests
    }

    #[track_caller]
    pub fn assert_writes(&self, expected: usize) {
        let writes = until("the writes are logged", || {
            let writes: Vec<Request> = self
                .requests()
                .into_iter()
                .filter(Request::is_write)
                .collect();
            holds(writes.len() >= expected, format!("{writes:#?}")).map(|()| writes)
        });
        assert_eq!(writes.len(), expected, "{writes:#?}");
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        let [read, act, drain] = CLUSTER_WIDE.map(|role| format!("{}-{role}", self.namespace.name));
        let _ = try_kubectl(
            &[
                "delete",
                "clusterrolebinding",
                &read,
                &act,
                &drain,
                "--ignore-not-found",
            ],
            "",
        );
    }
}

impl Operator {
    pub fn set_policy(&self, toml: &str) {
        let checks = if toml.contains("stable_for") {
            ""
        } else {
            QUICK_CHECKS
        };
        self.home.write(
            ".config/watchstand/config.toml",
            format!("[policy]\n{checks}\n{toml}"),
        );
    }

    pub fn arguments<'a>(&'a self, words: &'a str) -> Vec<&'a str> {
        words
            .split(' ')
            .chain(["--output", "json", "--namespace", &self.namespace])
            .collect()
    }

    pub fn run(&self, words: &str) -> Run {
        self.home.run(&self.arguments(words))
    }

    /// Proposes `TYPE KIND/NAME name=value...`, and gives the action, denied or not.
    #[track_caller]
    pub fn act(&self, words: &str) -> Value {
        let words = words.split(' ').map(|word| {
            if word.contains('=') {
                format!("--arg={word}")
            } else {
                word.to_owned()
            }
        });
        self.run(&format!(
            "act {} --reason testing",
            words.collect::<Vec<_>>().join(" ")
        ))
        .json()
    }

    /// Runs `approve`, `rollback` or the like on the action, and gives it as it then is.
    #[track_caller]
    pub fn decide(&self, command: &str, action: &Value, code: i32) -> Value {
        self.run(&format!("{command} {}", id(action)))
            .exits(code)
            .json()
    }

    /// The action's incident, from the store.
    pub fn incident_of(&self, action: &Value) -> Value {
        let mut stored = self
            .run(&format!(
                "incidents {}",
                action["incident"].as_str().unwrap()
            ))
            .exits(0)
            .json();
        stored["incidents"][0].take()
    }

    pub fn stored(&self, action: &Value) -> Value {
        let incident = self.incident_of(action);
        incident["actions"]
            .as_array()
            .unwrap()
            .iter()
            .find(|stored| stored["id"] == action["id"])
            .unwrap()
            .clone()
    }

    /// Scans until this type of action awaits approval.
    pub fn offered(&self, kind: &str) -> Value {
        until(&format!("{kind} is offered"), || {
            let scan = self.run("scan").json();
            let actions = scan["incidents"]
                .as_array()
                .unwrap()
                .iter()
                .flat_map(|incident| incident["actions"].as_array().unwrap());
            actions
                .into_iter()
                .find(|action| action["type"] == kind && action["state"] == "proposed")
                .cloned()
                .ok_or_else(|| scan.to_string())
        })
    }
}

pub fn id(action: &Value) -> &str {
    action["id"].as_str().unwrap()
}

/// The gates that speak up, each with a `!` if it denies, but for those that always do for an operator's action.
pub fn reasons(action: &Value) -> String {
    let shown = action["reasons"]
        .as_array()
        .unwrap()
        .iter()
        .filter_map(|reason| {
            match (
                reason["code"].as_str().unwrap(),
                reason["verdict"] == "deny",
            ) {
                (code, true) => Some(format!("{code}!")),
                ("mode" | "origin" | "irreversible" | "risk_tier", _) => None,
                (code, _) => Some(code.to_owned()),
            }
        });
    shown.collect::<Vec<_>>().join(" ")
}
