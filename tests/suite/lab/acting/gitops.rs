//! Against Argo CD's and Flux's kinds, with a small reconciler of our own in place of their controllers.

use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::{Value, json};

use super::crashes::{Rig, exit_code, is_write};
use super::{IMAGE, NEXT_IMAGE, Site, workload};
use crate::support::cluster::try_kubectl;
use crate::support::{holds, until};

/// Definitions that take any fields.
pub fn install_kinds() {
    static KINDS: Once = Once::new();
    KINDS.call_once(|| {
        for (kind, group, version) in [
            ("Application", "argoproj.io", "v1alpha1"),
            ("Rollout", "argoproj.io", "v1alpha1"),
            ("Kustomization", "kustomize.toolkit.fluxcd.io", "v1"),
        ] {
            let plural = format!("{}s", kind.to_lowercase());
            let name = format!("{plural}.{group}");
            let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
            let subresources = if kind == "Application" { json!({}) } else { json!({"status": {}}) };
            let version = json!({"name": version, "served": true, "storage": true, "schema": schema, "subresources": subresources});
            let spec = json!({"group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural}, "versions": [version]});
            let definition = json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": name}, "spec": spec});
            // A cluster that has the real ones keeps them.
            let _ = try_kubectl(&["create", "--filename", "-"], &definition.to_string());
            // `kubectl wait` fails at once on a definition that has no conditions yet.
            until("the kind is established", || {
                let path = r#"jsonpath={.status.conditions[?(@.type=="Established")].status}"#;
                let status = try_kubectl(&["get", "crd", &name, "-o", path], "")?;
                holds(status == "True", status)
            });
        }
    });
}

pub fn application(site: &Site, name: &str, owns: (&str, &str)) -> Value {
    let owned = json!({"kind": owns.0, "name": owns.1, "namespace": site.namespace.name});
    json!({
        "apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": {"name": name},
        "spec": {"source": {"repoURL": "https://git.example.test/shop.git"}, "syncPolicy": {"automated": {"selfHeal": true}}},
        "status": {"sync": {"revision": "4f2a"}, "resources": [owned]},
    })
}

fn tracked(site: &Site, mut object: Value, by: &str) -> Value {
    object["metadata"]["annotations"] =
        json!({"argocd.argoproj.io/tracking-id": format!("{}_{by}:any", site.namespace.name)});
    object
}

fn site(purpose: &str) -> Site {
    install_kinds();
    let site = Site::new(purpose);
    site.grant("watchstand-act-gitops");
    site
}

/// While `test` runs, each sync that is not paused applies its manifest again and again, as Argo CD and Flux do.
/// `test` is given a wait for a whole pass.
fn reconciling(site: &Site, git: &[(&str, Value)], test: impl FnOnce(&dyn Fn())) {
    struct Stop<'a>(&'a AtomicBool);
    impl Drop for Stop<'_> {
        fn drop(&mut self) {
            self.0.store(true, Ordering::SeqCst);
        }
    }
    let (stopped, pass) = (AtomicBool::new(false), parking_lot::Mutex::new(()));
    let reconcile = || {
        let _one_at_a_time = pass.lock();
        for (sync, manifest) in git {
            // A pass writes only over what it saw before it read its own spec, so none outlives a pause.
            let mut manifest = manifest.clone();
            let name = format!(
                "{}/{}",
                manifest["kind"].as_str().unwrap(),
                manifest["metadata"]["name"].as_str().unwrap()
            );
            let get = [
                "get",
                &name,
                "--ignore-not-found",
                "-o",
                "jsonpath={.metadata.resourceVersion}",
            ];
            manifest["metadata"]["resourceVersion"] =
                site.namespace.try_kubectl(&get, "").unwrap().trim().into();
            let spec = site.spec(sync);
            if spec["syncPolicy"]["automated"].is_object()
                || (spec["interval"].is_string() && spec["suspend"] != true)
            {
                let apply =
                    "apply --server-side --force-conflicts --field-manager reconciler --filename -";
                let apply: Vec<&str> = apply.split(' ').collect();
                if let Err(error) = site.namespace.try_kubectl(&apply, &manifest.to_string()) {
                    assert!(error.contains("the object has been modified"), "{error}");
                }
            }
        }
    };
    reconcile();
    site.settle("deploy/web");
    std::thread::scope(|scope| {
        let _stop = Stop(&stopped);
        scope.spawn(|| {
            while !stopped.load(Ordering::SeqCst) {
                reconcile();
                std::thread::sleep(Duration::from_secs(1));
            }
        });
        test(&reconcile);
    });
}

fn image(site: &Site) -> Value {
    site.spec("deploy/web")["template"]["spec"]["containers"][0]["image"].take()
}

fn steps(action: &Value) -> Vec<String> {
    let steps = action["steps"].as_array().unwrap().iter();
    steps
        .map(|step| {
            format!(
                "{} {}",
                step["type"].as_str().unwrap(),
                step["target"].as_str().unwrap()
            )
        })
        .collect()
}

#[test]
#[ignore = "needs a cluster"]
fn a_fix_under_an_app_of_apps_holds_until_the_syncs_are_resumed() {
    let site = site("argo");
    site.namespace
        .apply(&application(&site, "root", ("Application", "shop")).to_string());
    let shop = tracked(
        &site,
        application(&site, "shop", ("Deployment", "web")),
        "root",
    );
    let web = tracked(&site, workload("Deployment", "web", 0), "shop");
    reconciling(
        &site,
        &[("application/root", shop), ("application/shop", web)],
        |pass| {
            let operator = site.operator();
            let action = operator.act(&format!("set_image deploy/web {NEXT_IMAGE}"));
            assert_eq!(
                steps(&action),
                [
                    "pause_sync Application/root",
                    "pause_sync Application/shop",
                    "set_image Deployment/web"
                ]
            );
            operator.decide("approve --wait", &action, 0);
            pass();
            assert_ne!(image(&site), IMAGE);

            let teammate = site.operator();
            let resume = teammate.act("resume_sync application/root");
            assert!(
                teammate.decide("review", &resume, 0)["risks"]
                    .to_string()
                    .contains("Git is unchanged")
            );
            teammate.decide("approve", &resume, 0);
            until("Git is applied again", || {
                holds(image(&site) == IMAGE, image(&site))
            });
            until("the revert is seen", || {
                operator.run("scan");
                let stored = operator.stored(&action);
                holds(
                    stored["outcome"]
                        .as_str()
                        .unwrap()
                        .contains("something reverted it"),
                    &stored,
                )
            });
        },
    );
}

#[test]
#[ignore = "needs a cluster"]
fn a_pause_that_something_unseen_undoes_is_found_before_the_fix_is_written() {
    fn is_read_back(request: &str) -> bool {
        static IS_PAUSED: AtomicBool = AtomicBool::new(false);
        IS_PAUSED.fetch_or(is_write(request), Ordering::SeqCst)
            && request.contains("/applications/")
    }
    install_kinds();
    let rig = Rig::new("unheld");
    let site = &rig.site;
    site.grant("watchstand-act-gitops");
    let shop = tracked(
        site,
        application(site, "shop", ("Deployment", "web")),
        "elsewhere",
    );
    let web = tracked(site, workload("Deployment", "web", 0), "shop");
    site.namespace.apply(&shop.to_string());
    site.deploy(&web);
    let action = rig
        .operator
        .act(&format!("set_image deploy/web {NEXT_IMAGE}"));
    let (process, held) = rig.run_until("approve", &action, is_read_back);
    site.namespace.apply(&shop.to_string());
    // A read that is cut is made again.
    drop(held);
    assert_eq!(exit_code(process), 2);
    let failed = rig.operator.stored(&action);
    assert!(
        failed["outcome"].as_str().unwrap().contains("did not hold"),
        "{failed}"
    );
    site.assert_writes(1);
}

#[test]
#[ignore = "needs a cluster"]
fn a_kustomization_is_suspended_for_the_fix_and_resumed_by_its_undo() {
    let site = site("flux");
    let sync = json!({"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization", "metadata": {"name": "apps"}, "spec": {"interval": "1m"}});
    site.namespace.apply(&sync.to_string());
    let mut web = workload("Deployment", "web", 0);
    web["metadata"]["labels"] = json!({"kustomize.toolkit.fluxcd.io/name": "apps", "kustomize.toolkit.fluxcd.io/namespace": site.namespace.name});
    reconciling(&site, &[("kustomization/apps", web)], |pass| {
        let operator = site.operator();
        let action = operator.act(&format!("set_image deploy/web {NEXT_IMAGE}"));
        operator.decide("approve --wait", &action, 0);
        pass();
        assert_ne!(image(&site), IMAGE);
        operator.decide("rollback", &action, 0);
        assert_eq!(
            (image(&site), site.spec("kustomization/apps")),
            (IMAGE.into(), sync["spec"].clone())
        );
    });
}
