//! The whole loop by keystroke, on copies of the stock faults.

use super::stock::{deployed, stale_lock};
use crate::support::cluster;
use crate::support::terminal::Terminal;
use crate::support::{holds, until};

const QUICK_CHECKS: &str = "[policy]\nverify_after = ['10m']\nstable_for = '5s'\n";

#[test]
#[ignore = "needs a cluster"]
fn approving_the_restart_cures_a_stale_lock_and_the_incident_resolves() {
    let namespace = stale_lock();
    let pods = || namespace.kubectl(&["get", "pods", "--output=name"]);
    let stuck = pods();

    let home = cluster::home().with_config(QUICK_CHECKS);
    let mut terminal = Terminal::open(&home, &["--namespace", &namespace.name]);
    terminal
        .choose(&namespace.name, "worker")
        .shows("restart_pod")
        .shows("a review")
        .commit("a");
    terminal.shows("✓ Check passed").shows("State    Resolved");

    until("the stuck pod has gone", || {
        holds(!pods().contains(&stuck), pods())
    });
    assert_eq!(
        namespace.get("deployment/worker")["status"]["readyReplicas"],
        1
    );
    terminal.press("q").ends_cleanly();
}

#[test]
#[ignore = "needs a cluster"]
fn approving_the_rollback_cures_a_bad_image_and_u_puts_it_back_after_a_restart() {
    let namespace = deployed("storefront", "web");
    let image = || {
        let web = namespace.get("deployment/web");
        web["spec"]["template"]["spec"]["containers"][0]["image"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    let good = image();
    let bad = format!("{good}.absent");
    namespace.kubectl(&["set", "image", "deployment/web", &format!("app={bad}")]);

    let home = cluster::home().with_config(QUICK_CHECKS);
    let open = || Terminal::open(&home, &["--namespace", &namespace.name]);
    let mut terminal = open();
    terminal
        .choose(&namespace.name, "web")
        .shows("rollback_deployment")
        .shows("a review")
        .commit("a");
    terminal.shows("✓ Check passed").press("q").ends_cleanly();
    assert_eq!(image(), good);

    let mut terminal = open();
    terminal
        .shows("● live")
        .choose(&namespace.name, "web")
        .shows("u undo")
        .commit("u");
    until("the bad image is back", || holds(image() == bad, image()));
    terminal.press("4").shows("↶ undone");
}
