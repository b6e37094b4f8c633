//! The console in a terminal, on the demo. What each key does is tested beside the code; these test the terminal itself.

use crate::support::terminal::{ENTER, ESC, Terminal};
use crate::support::{Home, repository};

fn demo(home: &Home) -> Terminal {
    let mut terminal = Terminal::open(home, &["demo"]);
    terminal.shows("recording");
    terminal
}

#[test]
fn the_demo_goes_from_evidence_to_approval_and_back() {
    let home = Home::new();
    let mut terminal = demo(&home);
    terminal
        .choose("storefront", "web")
        .shows("a review")
        .writes("awaiting approval) watchstand");
    terminal
        .press(ENTER)
        .shows("▶Change")
        .press("j")
        .shows("open evidence")
        .press(ENTER)
        .shows("✓ Quoted:");
    terminal
        .press("c")
        .writes("\x1b]52;c;")
        .press(ESC)
        .hides("✓ Quoted:");

    // Neither an Enter typed ahead nor a pasted one commits.
    terminal
        .press("a\r")
        .shows("Enter commit")
        .paste("\r")
        .shows("The paste was ignored");
    terminal
        .shows("The same with kubectl")
        .press(ENTER)
        .hides("Esc changes nothing");
    terminal.shows("u undo").commit("u").shows("undone");
    terminal
        .press("4")
        .shows("┌ Journal")
        .shows("↶ undone")
        .press("q")
        .ends_cleanly();
}

#[test]
fn the_demo_opens_on_failing_requests_traced_to_a_change_and_two_keys_fix_them() {
    let home = Home::new();
    let mut terminal = demo(&home);
    terminal
        .shows("├ shop/Deployment/prices")
        .shows("Change ")
        .shows("cart → prices")
        .shows("a review");
    terminal.commit("a").shows("State    Resolved");
}

#[test]
fn a_workload_opens_into_its_pods_its_map_and_all_of_its_logs() {
    let home = Home::new();
    let mut terminal = demo(&home);
    terminal
        .shows("shop/prices")
        .press(":workloads shop/cart\r");
    terminal.shows("→ ✗ prices").shows("← ▲ gateway");
    terminal.press("l").shows("Deployment/cart · 2 pods");
    terminal
        .shows("ERROR GET http://prices")
        .press("E")
        .shows("kinds among");
    terminal.press("6/REQUIRE\r").shows("+ true");
}

#[test]
fn an_action_of_ones_own_opens_filled_in_and_leaves_nothing_investigating() {
    let home = Home::new();
    let mut terminal = demo(&home);
    terminal
        .shows("shop/prices")
        .press(":act set_resources media/deploy/thumbnailer\r");
    terminal
        .shows("container=app")
        .shows("Now: ")
        .press(ESC)
        .hides("Now: ");
    terminal
        .press(":act cordon_node node/lab-node\r")
        .shows("Why cordon_node")
        .press("a test\r");
    terminal
        .shows("Dry run")
        .press(ESC)
        .hides("Dry run")
        .press("/lab-node\r");
    terminal.shows("├ Node/lab-node").hides("nvestigating");
}

#[test]
fn it_survives_resizing_and_suspension_and_restores_the_terminal_on_a_signal() {
    for signal in ["HUP", "TERM"] {
        let home = Home::new();
        let mut terminal = demo(&home);
        terminal
            .resize(70, 20)
            .shows("too small: 70x20")
            .resize(80, 24)
            .shows("? help");
        // With no shell to resume it, the kernel lets it carry on at once.
        terminal.press("\x1a").writes("\x1b[?1049l").shows("? help");
        terminal
            .press("?")
            .shows("On an incident")
            .signal(signal)
            .ends_cleanly();
    }
}

#[test]
fn the_diff_and_lint_panes_need_no_cluster() {
    let home = Home::new().with("EDITOR", "sh editor");
    home.write("editor", "echo \"Greet $1 warmly.\" >\"$2\"\n");
    home.write("app/greeting.st", "Greet the user.\nUse ${user name}.\n");
    let mut terminal = Terminal::open(&home, &["--lint", "app"]);
    terminal
        .shows("no cluster")
        .shows("Use ${user name}.")
        .shows("e edit");
    terminal.press("e").shows("Greet +2 warmly.");

    let removed = "shop, data, PersistentVolumeClaim (v1) has been removed:\n- apiVersion: v1\n- kind: PersistentVolumeClaim\n- metadata:\n-   name: data\n";
    terminal
        .press("2")
        .shows("No diff is loaded")
        .paste(removed)
        .shows("data-loss");
    terminal.press("\x03").ends_cleanly();
}

#[test]
fn a_bad_theme_falls_back_and_settings_take_effect() {
    let config = "[console]\ntheme = 'mine'\nascii = true\nkeys.help = 'h'\n";
    let home = Home::new().with_config(config).with("NO_COLOR", "1");
    home.write(
        ".config/watchstand/themes/mine.toml",
        "[roles]\ngood = 'grean'\n",
    );
    let mut terminal = demo(&home);
    terminal
        .shows("mine.toml line 2")
        .shows("h help")
        .press("h")
        .shows("+ Help");
    terminal.press(":theme dark\r").press(":q\r").ends_cleanly();
    assert!(!terminal.output().contains("38;5;"), "it used colour");
}

#[test]
fn a_mistyped_namespace_does_not_pass_for_a_healthy_one() {
    let home = Home::new();
    let mut terminal = Terminal::open(&home, &["demo", "-n", "ordrs"]);
    terminal
        .shows("No incidents in what can be seen")
        .press("W")
        .shows("a namespace named ordrs");
}

#[test]
fn a_snapshots_review_offers_no_commit() {
    let (home, snapshot) = (Home::new(), repository("assets/demo/recording.json.gz"));
    let mut terminal = Terminal::open(
        &home,
        &["--snapshot", snapshot.to_str().unwrap(), "-n", "storefront"],
    );
    terminal
        .choose("storefront", "web")
        .shows("a review")
        .press("a");
    terminal
        .shows("which can only be read")
        .hides("Enter commit");
}

#[test]
fn an_approval_that_the_server_turns_down_is_on_the_timeline() {
    let home = Home::new();
    let mut terminal = demo(&home);
    terminal
        .choose("accounts", "db")
        .shows("a review")
        .press("e")
        .shows("Enter review");
    terminal
        .press("\x15replicas=2")
        .shows("replicas=2")
        .press(ENTER);
    // Another key between two Enters shows that the first is not merely held down.
    terminal.shows("Enter commit").commit("j");
    terminal
        .shows("The server refused it")
        .press("t")
        .shows("approved scale_workload");
}
