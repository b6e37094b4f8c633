//! No secret leaves the module, and no name is lost. Each secret here holds `LEAK`.

use super::report;

const SECRET: &str = "shop, db, Secret (v1) has changed:\n";
const WORKLOAD: &str = "shop, web, Deployment (apps) has changed:\n...\n";
const CONFIG: &str = "shop, web, ConfigMap (v1) has changed:\n...\n";
const ARGO: &str = "===== apps/Deployment shop/web ======\n";

#[test]
fn a_secret_is_masked_wherever_its_name_is() {
    let applied = r#"{"apiVersion":"v1","data":{"url":"LEAK"},"kind":"Secret"}"#;
    let key = "LEAK".repeat(16);
    for diff in [
        format!("{SECRET}...\n    a: LEAK\n-   name: LEAK\n+   b: \"LEAK two\"\n...\n"),
        format!("{SECRET}...\n      LEAK line\n-     host: LEAK\n+     # LEAK\n+     LEAK\n...\n"),
        format!("{SECRET}  stringData:\n    app.yaml: |\n      name: LEAK\n\n+     - LEAK\n  kind: Secret\n"),
        format!("{SECRET}- data: {{a: LEAK}}\n+ {applied}\n"),
        format!("{SECRET}  metadata:\n    annotations:\n      kubectl.kubernetes.io/last-applied-configuration: |\n        {applied}\n+   name: db\n"),
        format!("--- /tmp/LIVE-1/v1.Secret.shop.db\n+++ /tmp/MERGED-1/v1.Secret.shop.db\n@@ -7,2 +7,3 @@\n       {applied}\n   name: db\n+  uid: a\n"),
        format!("{WORKLOAD}          env:\n+         - value: LEAK\n+           name: DB_PASSWORD\n...\n"),
        format!("{WORKLOAD}          - name: API_KEY\n-           value: LEAK\n+           value: >-\n+             LEAK\n+             LEAK\n...\n"),
        format!("{WORKLOAD}            value: LEAK-hunter2\n          - name: MODE\n-           value: a\n+           value: b\n...\n"),
        format!("{WORKLOAD}          args:\n          - --password\n-         - LEAK\n+         - LEAK2\n...\n"),
        format!("{WORKLOAD}          args:\n+         - LEAK-4417\n          env:\n          - name: TOKEN\n            value: LEAK-4417\n...\n"),
        format!("{ARGO}40c40\n<           value: LEAK-4417\n---\n>           value: LEAK-4418\n"),
        format!("{ARGO}40a41,42\n>         - name: DB_PASSWORD\n>           value: LEAK\n"),
        format!("{CONFIG}      {key}\n-     {key}\n+     {key}\n      LEAK==\n      -----END PRIVATE KEY-----\n...\n"),
        format!("+   url: LEAK\n{CONFIG}+   a: b\n...\n"),
        format!("Error from server: error when applying patch:\n{applied}\n"),
        "in ./helmfile.yaml: command \"helm\" exited with non-zero status:\n\nARGS:\n  4: --set (5 bytes)\n  5: db.password=LEAK (16 bytes)\n".into(),
    ] {
        let report = report(&diff);
        let everything = serde_json::to_string(&report).unwrap() + &report.to_markdown();
        assert!(!everything.contains("LEAK") && report.secrets_redacted > 0, "{}\n{everything}", report.diff);
        assert_eq!(report.diff.lines().count(), diff.lines().count());
    }
}

#[test]
fn names_references_and_other_tools_masks_stay() {
    let name = "a-very-long-release-name-with-a-password-in-it-0123456789";
    for diff in [
        format!(
            "shop, {name}, Secret (v1) has changed:\n...\n    name: {name}\n    labels:\n-     chart: db-1\n+     chart: db-2\n  data:\n-   password: '-------- # (8 bytes)'\n+   password: '++++++++ # (9 bytes)'\n  type: Opaque\n"
        ),
        format!(
            "{WORKLOAD}          - name: DB_PASSWORD\n            valueFrom:\n              secretKeyRef:\n-               name: {name}\n+               name: db\n                key: password\n...\n"
        ),
        format!(
            "{WORKLOAD}        - name: tls\n          secret:\n-           secretName: {name}\n+           secretName: tls\n...\n"
        ),
    ] {
        let report = report(&diff);
        assert_eq!((report.diff, report.secrets_redacted), (diff, 0));
    }
}
