//! What every command shares: exit codes, the config, the debug log and `check`.

use crate::support::Home;

#[test]
fn a_usage_error_exits_1_and_help_exits_0() {
    let home = Home::new();
    for wrong in [
        &["scna"][..],
        &["scan", "--bogus"],
        &["approve"],
        &["approve", "x"],
        &["incidents", "-o", "sarif"],
        &["feedback", "1"],
        &["--diff", "x", "scan"],
    ] {
        assert!(
            home.run(wrong).exits(1).stderr.starts_with("error: "),
            "{wrong:?}"
        );
    }
    assert!(home.run(&["--help"]).exits(0).stdout.contains("Examples:"));
    assert_eq!(
        home.run(&["--version"]).exits(0).stdout.trim(),
        concat!("watchstand ", env!("CARGO_PKG_VERSION"))
    );
    assert!(
        home.run(&["completions", "zsh"])
            .exits(0)
            .stdout
            .contains("investigate")
    );
}

#[test]
fn an_unknown_id_says_how_to_find_one() {
    let home = Home::new();
    assert_eq!(
        home.run(&["incidents", "-o", "json"]).exits(0).json()["incidents"],
        serde_json::json!([])
    );
    for command in [
        &["incidents", "9"][..],
        &["report", "9"],
        &["feedback", "9", "right"],
    ] {
        assert!(
            home.run(command)
                .exits(1)
                .stderr
                .contains("`watchstand incidents` lists them")
        );
    }
}

#[test]
fn it_knows_when_it_is_a_kubectl_plugin() {
    let plugin = Home::new();
    std::os::unix::fs::symlink(Home::BINARY, plugin.path("kubectl-watchstand")).unwrap();
    let help = std::process::Command::new(plugin.path("kubectl-watchstand"))
        .args(["scan", "--help"])
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&help.stdout).contains("Usage: kubectl watchstand scan"));
}

fn status_of(home: &Home, part: &str) -> (String, String) {
    let checks = home.run(&["check", "-o", "json"]).exits(1).json()["checks"].take();
    let check = checks
        .as_array()
        .unwrap()
        .iter()
        .find(|check| check["part"] == part)
        .unwrap();
    (
        check["status"].as_str().unwrap().to_owned(),
        check["detail"].as_str().unwrap().to_owned(),
    )
}

#[test]
fn the_printed_config_reads_back_however_it_is_saved() {
    let printed = Home::new()
        .run(&["config"])
        .exits(0)
        .stdout
        .replace("\n# ", "\n");
    let windows = format!("\u{feff}{}", printed.replace('\n', "  \r\n"));
    let powershell: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [printed.as_bytes(), windows.as_bytes(), &powershell] {
        let home = Home::new();
        home.write(".config/watchstand/config.toml", saved);
        assert_eq!(status_of(&home, "config").0, "ok");
    }
}

#[test]
fn check_tests_the_other_parts_when_the_config_and_the_cluster_are_broken() {
    let home = Home::new().with_config("\n[policy]\nmode = 'yolo'\n");
    assert!(status_of(&home, "config").1.contains("config.toml, line 3"));
    assert!(status_of(&home, "cluster").1.contains("watchstand demo"));
    assert_eq!(status_of(&home, "store").0, "ok");
}

#[test]
fn a_named_config_must_exist() {
    let run = Home::new()
        .with("WATCHSTAND_CONFIG", "absent.toml")
        .run(&["scan"])
        .exits(1);
    assert!(
        run.stderr.contains("cannot read the config absent.toml"),
        "{run:?}"
    );
}

#[test]
fn the_debug_log_holds_no_secret() {
    let home = Home::new();
    home.run(&[
        "scan",
        "--debug-log",
        "debug.log",
        "--snapshot",
        "password=hunter2hunter2",
    ])
    .exits(1);
    let log = std::fs::read_to_string(home.path("debug.log")).unwrap();
    assert!(
        log.contains("password=") && !log.contains("hunter2"),
        "{log}"
    );
}

#[test]
fn check_warns_of_a_theme_and_a_key_that_cannot_be_used() {
    for (config, named) in [
        ("console.theme = 'nope'", "nope"),
        ("console.keys.approve = 'no-such-key'", "no-such-key"),
    ] {
        let (status, detail) = status_of(&Home::new().with_config(config), "console");
        assert!(status == "warning" && detail.contains(named), "{detail}");
    }
}
