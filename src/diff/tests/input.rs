//! Every format, as people really save it, and everything that must not pass for safe.

use serde_json::json;

use super::{fixture, forms::plain, report, rules_at};
use crate::diff::{Error, Level, Options, Source, Waiver, analyse, compare_objects};

fn is_trusted(diff: &str) -> bool {
    analyse(diff, &Options::default()).is_ok_and(|report| report.complete)
}

#[test]
fn a_log_reads_like_the_clean_diff() {
    for file in [
        "helmfile-release-deleted",
        "kubectl-clusterrole-wildcard",
        "argocd-pvc-pruned",
        "helm-pvc-renamed-ctx3",
    ] {
        let clean = fixture(&format!("cases/{file}.diff"));
        let stamps = [
            "2026-03-02T09:14:51.2045181Z ",
            "[2026-03-02T09:14:51.204Z] ",
            "09:14:51  ",
            "[09:14:51] ",
            "2026-03-02T09:14:51.204518Z 01O ",
            "deploy\tRun diff\t2026-03-02T09:14:51.2045181Z ",
        ];
        let stamped = stamps.map(|stamp| {
            clean
                .lines()
                .map(|line| format!("{stamp}\x1b[32m{line}\x1b[0m\r\n"))
                .collect::<String>()
        });
        let trimmed = clean
            .lines()
            .flat_map(|line| [line.trim_end(), "\n"])
            .collect();
        for saved in stamped.into_iter().chain([
            trimmed,
            clean.trim_end().into(),
            clean.replace(' ', "\u{a0}"),
            format!("\u{feff}{clean}"),
        ]) {
            let (read, expected) = (report(&saved), report(&clean));
            assert_eq!(
                (read.summary, read.risks),
                (expected.summary, expected.risks),
                "{saved}"
            );
        }
    }
}

#[test]
fn only_nothing_is_no_changes() {
    for empty in [
        "",
        " \n\n",
        "[]\n",
        "Plan: 0 to add, 0 to change, 0 to destroy.\n",
    ] {
        assert_eq!(report(empty).summary, "No changes.");
    }
    let no_diffs = [
        "hello\n",
        "apiVersion: v1\nkind: Service\n",
        "diff --git a/x b/x\n--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a: 1\n+a: 2\n",
        "spec.replicas  (apps/v1/Deployment/shop/web)\n  ± value change\n    - 3\n    + 0\n",
        "{\"a\": 1}\n",
        "[{\"a\": 1}]",
        "[{\"api\": \"v1\", \"ki",
    ];
    for text in no_diffs {
        assert!(analyse(text, &Options::default()).is_err(), "{text}");
    }
}

#[test]
fn a_tools_error_makes_the_report_incomplete() {
    let routine = fixture("cases/helm-chart-label-bump-ctx3.diff");
    let errors = [
        "Error: Kubernetes cluster unreachable",
        "in ./helmfile.yaml: command \"/usr/bin/helm\" exited with non-zero status:",
        "Error from server (Forbidden): secrets is forbidden",
        "FATA[0000] rpc error: code = Unauthenticated",
        "{\"level\":\"fatal\",\"msg\":\"permission denied\"}",
        "[output truncated]",
        "##[error]Process completed with exit code 137.",
        "ERROR: Job failed: execution took longer than 1h0m0s seconds",
    ];
    for error in errors {
        assert!(
            !is_trusted(&format!("{routine}{error}\n"))
                && !is_trusted(&format!("{error}\n{routine}")),
            "{error}"
        );
    }
    assert!(is_trusted(&format!(
        "{routine}Error: identified at least one change, exiting\nError: plugin \"diff\" exited with error\n##[error]Process completed with exit code 2.\n"
    )));
}

#[test]
fn a_cut_diff_is_never_trusted() {
    let cut = |file: &str, after: &str| {
        let whole = fixture(&format!("cases/{file}.diff"));
        whole[..whole.find(after).unwrap() + after.len()].to_owned()
    };
    for diff in [
        cut("kubectl-patch-bump-scale-up", "-  replicas: 3\n"),
        cut("argocd-pvc-pruned", "---\n"),
        cut("helm-pdb-removed", "minAvailable: 2\n"),
        cut(
            "helm-reorder-and-quotes",
            "priorityClassName: node-agents\n",
        ),
        cut("helm-reorder-and-quotes", "cpu: 25"),
        cut("helm-chart-label-bump-ctx3", "lanterndb-1.4.1\n"),
        cut("helm-chart-label-bump-ctx3", "Service (v1) has changed:\n"),
        cut("helm-chart-label-bump-ctx3", "web, lanternfly, Serv"),
        fixture("cases/helm-chart-label-bump-ctx3.diff")
            .split_once('\n')
            .unwrap()
            .1
            .into(),
        "shop, web, Deployment (apps) has changed:\n...\n      app: web\n  spec:\n-   replicas: 4\n".into(),
        "shop, web, Service (v1) to be changed.\n".into(),
        "Affected releases are:\n  web (charts/web) UPDATED\n".into(),
    ] {
        assert!(!is_trusted(&diff), "{diff}");
    }
}

#[test]
fn json_and_structured_output_are_rated() {
    let listed = json!([{"api": "v1", "kind": "PersistentVolumeClaim", "namespace": "shop", "name": "data", "change": "REMOVE"}, {"api": "apps", "kind": "Deployment", "namespace": "shop", "name": "web", "change": "MODIFY"}]);
    assert_eq!(
        rules_at(
            &report(&format!("Comparing release=a, chart=b\n{listed:#}\n")),
            Level::Low
        ),
        ["pvc-removed", "not-reviewed"]
    );
    let changes = json!([
        {"path": "spec", "field": "replicas", "change": "replace", "oldValue": 3, "newValue": 0},
        {"path": "spec.selector.matchLabels.app.kubernetes", "field": "io/version", "change": "add", "newValue": "2"},
        {"path": "spec.template.spec.containers[1].securityContext", "field": "privileged", "change": "add", "newValue": true},
        {"path": "spec.template.spec.containers[0].env[2]", "field": "value", "change": "replace", "oldValue": "LEAK-1x", "newValue": "LEAK-2x"},
        {"path": "spec.template.spec.containers[0].volumeMounts", "field": "1", "change": "add", "newValue": {"name": "tmp", "mountPath": "/tmp"}},
    ]);
    let structured = report(&json!([{"apiVersion": "apps/v1", "kind": "Deployment", "namespace": "shop", "name": "web", "changeType": "MODIFY", "changes": changes}]).to_string());
    assert_eq!(
        rules_at(&structured, Level::Low),
        ["privileged", "selector-changed", "scaled-to-zero"],
        "{}",
        structured.diff
    );
    assert!(
        structured.complete
            && !structured.diff.contains("LEAK")
            && structured.diff.contains("app.kubernetes.io/version: 2")
    );
}

#[test]
fn an_entry_named_by_its_template_takes_its_identity_from_its_body() {
    let diff = "app/templates/pvc.yaml 1 has been removed:\n- apiVersion: v1\n- kind: PersistentVolumeClaim\n- metadata:\n-   name: \"data\"\n+ \n";
    assert_eq!(report(diff).risks[0].resource, "PersistentVolumeClaim/data");
}

#[test]
fn depth_and_aliases_are_limited() {
    let added = |body: String| {
        analyse(
            &format!(
                "shop, a, ConfigMap (v1) has been added:\n{}",
                body.lines()
                    .map(|line| format!("+ {line}\n"))
                    .collect::<String>()
            ),
            &Options::default(),
        )
    };
    assert!(matches!(
        added(format!("a: {}", "[".repeat(5000))),
        Err(Error::TooDeep)
    ));
    assert!(matches!(
        added(format!("  {}a", "- ".repeat(5000))),
        Err(Error::TooDeep)
    ));
    let bomb = (1..12).map(|level| {
        format!(
            "a{level}: &a{level} [{}]\n",
            format!("*a{},", level - 1).repeat(9)
        )
    });
    assert!(matches!(
        added(format!("a0: &a0 [x]\n{}", bomb.collect::<String>())),
        Err(Error::TooManyAliases)
    ));
}

#[test]
fn a_waived_risk_is_listed_and_does_not_gate() {
    let rate = |waiver: &str| {
        let waiver: Waiver = toml::from_str(&format!(
            "rule = 'pvc-removed'\nreason = 'a cache'\n{waiver}"
        ))
        .unwrap();
        analyse(
            &fixture("cases/helm-pvc-removed.diff"),
            &Options {
                waivers: vec![waiver],
                ..Options::default()
            },
        )
        .unwrap()
    };
    let waived = rate("resource = 'PersistentVolumeClaim/photobin-*'\nnamespace = 'media'");
    assert_eq!(
        (waived.has_high_risk(), waived.risks[0].waived.as_deref()),
        (false, Some("a cache"))
    );
    assert!(rate("resource = 'PersistentVolumeClaim/photobin'").has_high_risk());
    assert!(rate("resource = '*'\nnamespace = 'shop'").has_high_risk());
    let typo =
        toml::from_str::<Waiver>("rule = 'pvc-remove'\nresource = '*'\nreason = 'x'").unwrap_err();
    assert!(typo.to_string().contains("did you mean `pvc-removed`"));
}

#[test]
fn objects_are_compared_whole_and_shown_in_short() {
    let old = plain("Deployment", "web");
    let mut new = old.clone();
    new["status"] = json!({"replicas": 9});
    assert_eq!(compare_objects(&old, &new).summary, "No changes.");
    new["spec"]["replicas"] = json!(0);
    let report = compare_objects(&old, &new);
    assert_eq!(
        report.summary,
        "Changes Deployment/web (replicas 3 → 0). 1 risk: 1 high."
    );
    assert_eq!(
        report.diff.lines().nth(report.risks[0].line - 1),
        Some("+   replicas: 0")
    );
    assert_eq!(report.diff.lines().count(), 11, "{}", report.diff);
}

#[test]
fn two_sets_of_manifests_are_compared_by_meaning() {
    let folder = tempfile::tempdir().unwrap();
    let (old, new) = (folder.path().join("old.yaml"), folder.path().join("new"));
    let secret = |value| {
        format!(
            "apiVersion: v1\nkind: Secret\nmetadata: {{name: db}}\nstringData: {{url: {value}}}\n"
        )
    };
    let claim = plain("PersistentVolumeClaim", "data");
    let service = "apiVersion: v1\nkind: Service\nmetadata: {name: web, labels: &l {app: web}}\nspec: {selector: {<<: *l}}";
    std::fs::write(
        &old,
        format!("---\n{}---\n{claim}\n---\n{service}\n", secret("LEAK-a")),
    )
    .unwrap();
    std::fs::create_dir(&new).unwrap();
    std::fs::write(new.join("secret.yml"), secret("LEAK-b")).unwrap();
    let same = json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web", "namespace": "shop", "labels": {"app": "web"}}, "spec": {"selector": {"app": "web"}}});
    std::fs::write(
        new.join("list.json"),
        json!({"kind": "List", "items": [same]}).to_string(),
    )
    .unwrap();
    let pair = Source::Pair {
        old,
        new: new.clone(),
    };
    let report = pair.analyse(&Options::default()).unwrap();
    assert_eq!(
        report.affected_resources,
        ["PersistentVolumeClaim/data", "Secret/db", "Service/web"]
    );
    assert_eq!(rules_at(&report, Level::Low), ["pvc-removed"]);
    assert!(!report.diff.contains("LEAK"));
    std::fs::write(new.join("values.yaml"), "replicas: 3\n").unwrap();
    assert!(
        pair.analyse(&Options::default())
            .unwrap_err()
            .to_string()
            .contains("values.yaml")
    );
}

#[test]
fn what_helm_diff_could_not_name_does_not_pass() {
    let keyed = r#"[{"name":"shop, data.v1, PersistentVolumeClaim (v1)","changeType":"REMOVE"}]"#;
    let risks = report(&format!("{keyed}\n")).risks;
    assert_eq!(
        (&*risks[0].rule, &*risks[0].resource),
        ("pvc-removed", "PersistentVolumeClaim/data.v1")
    );
    let unnamed = "[{\"name\":\"data\",\"changeType\":\"REMOVE\"}]\n";
    assert!(crate::diff::analyse(unnamed, &Options::default()).is_err());
    assert!(!report("2027/01/01 10:00:00 error processing report entry\n[]\n").complete);
}

#[test]
fn one_change_to_many_containers_is_one_risk_and_every_lost_key_is_named() {
    let upgrade = |name| {
        format!(
            "shop, {name}, Deployment (apps) has changed:\n...\n        - name: app\n-         image: suite:2.1.0\n+         image: suite:3.0.0\n...\n"
        )
    };
    let keys =
        "shop, params, ConfigMap (v1) has changed:\n...\n  data:\n-   a: x\n-   b: y\n    c: z\n";
    let risks = report(&(upgrade("api") + &upgrade("jobs") + &upgrade("web") + keys)).risks;
    assert_eq!(risks.len(), 2);
    assert_eq!(risks[0].also, ["Deployment/jobs", "Deployment/web"]);
    assert!(risks[1].description.contains("2 keys (`a` and `b`)"));
}

#[test]
fn a_users_row_teaches_a_kind() {
    let row = "kinds = ['Ledger']\nholds = 'data'";
    let options = Options {
        kinds: vec![toml::from_str(row).unwrap()],
        ..Options::default()
    };
    let removal = "shop, main, Ledger (example.com) has been removed:\n- kind: Ledger\n";
    assert!(
        crate::diff::analyse(removal, &options)
            .unwrap()
            .has_high_risk()
    );
    assert!(!report(removal).has_high_risk());
}
