//! A fault on the cluster, to a sink.

use super::*;

#[test]
#[ignore = "needs a cluster"]
fn a_fault_pages_once_and_resolves_though_the_sender_is_killed() {
    let namespace = Namespace::new("paging");
    namespace.apply(&HEALTHY_WORKLOAD.replace("app:1", "app:absent"));
    let folder = Home::new();
    let file = folder.write("told", "");
    let sink = format!(
        "[[notify]]\ntype = 'command'\ncommand = ['tee', '-a', {file:?}]\nresolve_after = '1s'\n"
    );
    let home = cluster::home().with_config(&format!("detection.hold = '4s'\n{sink}"));
    let watch = || home.spawn(&["watch", "-n", &namespace.name]);
    let told_up_to = |event: &str, sender: &Background| {
        until(event, || {
            let lines = std::fs::read_to_string(&file).unwrap();
            let told: Vec<Value> = lines.lines().flat_map(serde_json::from_str).collect();
            match told.last().is_some_and(|last| last["event"] == event) {
                true => Ok(told),
                false => Err(format!("{lines}\n{}", sender.output())),
            }
        })
    };

    let first = watch();
    told_up_to("opened", &first);
    let (second, _third) = (watch(), watch());
    // By now the first has noted that its message was taken.
    until("another copy is live", || {
        holds(
            second.output().contains(r#""link":"live""#),
            second.output(),
        )
    });
    drop(first);
    namespace.kubectl(&[
        "set",
        "image",
        "deployment/mailer",
        "app=localhost:5000/app:1",
    ]);

    let told = told_up_to("resolved", &second);
    let [opened, resolved] = told.as_slice() else {
        panic!("{told:#?}");
    };
    assert_eq!(opened["incident"]["target"], "Deployment/mailer");
    assert_eq!(opened["key"], resolved["key"]);
}
