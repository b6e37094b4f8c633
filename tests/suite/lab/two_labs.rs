//! One console on two real clusters.

use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

use super::stock::deployed;
use crate::support::cluster::{self, kubectl};
use crate::support::terminal::Terminal;
use crate::support::{Home, repository};

/// A lab beside the one that the other tests use. It is killed when dropped.
struct SecondLab {
    home: PathBuf,
    port: u16,
}

fn config_of(kubeconfig: PathBuf) -> Value {
    let file = kubeconfig.to_str().unwrap();
    serde_json::from_str(&kubectl(&[
        "--kubeconfig",
        file,
        "config",
        "view",
        "--flatten",
        "-o",
        "json",
    ]))
    .unwrap()
}

impl SecondLab {
    fn start() -> Self {
        let first = cluster::kubeconfig().ancestors().nth(2).unwrap().to_owned();
        let server = config_of(cluster::kubeconfig())["clusters"][0]["cluster"]["server"].take();
        let port: u16 = server
            .as_str()
            .unwrap()
            .rsplit(':')
            .next()
            .unwrap()
            .parse()
            .unwrap();
        let lab = Self {
            home: first.join("second"),
            port: port + 100,
        };
        std::fs::create_dir_all(&lab.home).unwrap();
        if !lab.home.join("tools").exists() {
            std::os::unix::fs::symlink(first.join("tools"), lab.home.join("tools")).unwrap();
        }
        assert!(lab.run("down") && lab.run("up"));
        lab
    }

    fn run(&self, command: &str) -> bool {
        let mut lab = Command::new(repository("tests/lab/cluster"));
        lab.arg(command)
            .env("LAB_HOME", &self.home)
            .env("LAB_PORT", self.port.to_string());
        lab.status().unwrap().success()
    }

    fn kubeconfig(&self) -> PathBuf {
        self.home.join("state/admin.kubeconfig")
    }
}

impl Drop for SecondLab {
    fn drop(&mut self) {
        self.run("down");
    }
}

#[test]
#[ignore = "needs a cluster"]
fn when_one_cluster_is_killed_the_others_fix_is_still_approved_and_verified() {
    let (second, namespace) = (SecondLab::start(), deployed("storefront", "web"));
    let name = namespace.name.as_str();
    kubectl(&[
        "--kubeconfig",
        second.kubeconfig().to_str().unwrap(),
        "create",
        "namespace",
        name,
    ]);
    let mut both =
        json!({"apiVersion": "v1", "kind": "Config", "clusters": [], "users": [], "contexts": []});
    for (context, file) in [
        ("east", cluster::kubeconfig()),
        ("west", second.kubeconfig()),
    ] {
        let mut own = config_of(file);
        own["contexts"][0]["context"] = json!({"cluster": context, "user": context});
        for list in ["clusters", "users", "contexts"] {
            own[list][0]["name"] = context.into();
            both[list].as_array_mut().unwrap().push(own[list][0].take());
        }
    }
    let home = Home::new().with_config("[policy]\nverify_after = ['10m']\nstable_for = '2s'\n");
    home.write("kubeconfig", both.to_string());

    let mut terminal = Terminal::open(&home, &["--contexts", "west,east", "--namespace", name]);
    terminal.shows("● 2 live");
    drop(second);
    terminal.shows("1 of 2 live");

    namespace.kubectl(&[
        "set",
        "image",
        "deployment/web",
        "app=localhost:5000/app:absent",
    ]);
    terminal
        .shows("rollback_deployment")
        .shows("a review")
        .commit("a");
    terminal.shows("✓ Check passed").press("q").ends_cleanly();
    let web = namespace.get("deployment/web");
    assert_eq!(
        web["spec"]["template"]["spec"]["containers"][0]["image"],
        "localhost:5000/app:1"
    );
}
