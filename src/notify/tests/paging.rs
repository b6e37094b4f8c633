//! What is news, and what is not.

use super::*;
use crate::notify::pages::Pages;

struct Pager(Pages, Notify);

impl Pager {
    fn new(filter: &str) -> Self {
        let written = format!("type = 'command'\ncommand = ['true']\n{filter}");
        Self(Pages::default(), toml::from_str(&written).unwrap())
    }

    fn news(&mut self, second: i64, incidents: &[Incident]) -> Vec<Message> {
        self.0
            .update(&shared(incidents), &self.1, "cluster", at(second))
    }

    fn told(&mut self, second: i64, incidents: &[Incident]) -> String {
        let news = self.news(second, incidents);
        let told = news
            .iter()
            .map(|one| format!("{} {}", one.event, one.incident.id));
        told.collect::<Vec<_>>().join(", ")
    }
}

#[test]
fn a_cause_is_told_once_escalated_once_and_resolved_once() {
    let (mut pager, web) = (Pager::new(""), failing(1, "web"));
    let down = with(web.clone(), |it| it.signal.effect = Effect::Down);
    let unfixed = with(down.clone(), |it| it.state = IncidentState::Escalated);
    for (second, incident, expected) in [
        (1, &web, ""),
        (5, &web, "opened 1"),
        (6, &web, ""),
        (7, &down, "escalated 1"),
        (8, &web, ""),
        (9, &down, ""),
        (10, &unfixed, "escalated 1"),
        (11, &unfixed, ""),
        (20, &closed(web.clone()), ""),
        (40, &closed(web.clone()), "resolved 1"),
        (90, &closed(web.clone()), ""),
    ] {
        assert_eq!(
            pager.told(second, std::slice::from_ref(incident)),
            expected,
            "at {second}"
        );
    }
}

#[test]
fn a_fault_that_comes_and_goes_does_not_page_each_time() {
    let told_of_period = |period: i64| {
        let (mut pager, mut told) = (Pager::new(""), Vec::new());
        for second in (5..7200).step_by(5) {
            let is_failing = second < 3600 && second % period < period / 2;
            let web = if is_failing {
                failing(1, "web")
            } else {
                closed(failing(1, "web"))
            };
            told.extend(
                pager
                    .news(second, &[web])
                    .iter()
                    .map(|one| one.event.to_string()),
            );
        }
        told
    };
    assert_eq!(told_of_period(30), ["opened", "resolved"]);
    assert_eq!(
        told_of_period(600),
        ["opened", "resolved", "opened", "resolved"]
    );
}

#[test]
fn the_cause_takes_over_the_page_of_its_victim() {
    let mut pager = Pager::new("");
    let opened = pager.news(5, &[failing(1, "web")]);
    let victim = with(failing(1, "web"), |it| it.parent = Some(2));
    let cause = with(failing(2, "db"), |it| {
        it.signal.dependents = vec![target("web")]
    });
    assert_eq!(pager.told(10, &[victim.clone(), cause.clone()]), "");
    assert_eq!(
        pager.told(60, &[closed(victim.clone()), failing(2, "db")]),
        ""
    );
    let over = [closed(victim), closed(cause)];
    pager.news(70, &over);
    let resolved = pager.news(100, &over);
    assert_eq!(
        (&resolved[0].key, resolved[0].incident.id),
        (&opened[0].key, 2)
    );
}

#[test]
fn a_storm_is_summarised_and_the_gravest_are_told_first() {
    let mut pager = Pager::new("");
    let mut all: Vec<_> = (1..=40)
        .map(|id| failing(id, &format!("app-{id}")))
        .collect();
    all[39].signal.effect = Effect::Down;
    let news = pager.news(5, &all);
    assert_eq!((news.len(), news[0].incident.id), (6, 40));
    assert!(
        news[5].title().contains("and 34 more"),
        "{}",
        news[5].title()
    );

    all.push(failing(41, "late"));
    assert_eq!(pager.told(20, &all), "");
    all.push(with(failing(42, "grave"), |it| {
        it.signal.effect = Effect::Down
    }));
    assert_eq!(pager.told(21, &all), "opened 42");

    let over: Vec<_> = all.into_iter().map(closed).collect();
    pager.news(30, &over);
    assert_eq!(pager.news(60, &over).len(), 7);
}

#[test]
fn filters_and_muted_incidents_tell_nothing() {
    let web = || failing(1, "web");
    let alerting = |level: &str| {
        let labels = [("severity".into(), level.into())].into();
        let alert = crate::incident::Alert {
            labels,
            ..Default::default()
        };
        with(web(), |it| it.signal.alerts = vec![alert])
    };
    for (filter, incident, is_told) in [
        ("namespaces = ['sh*']", web(), true),
        ("namespaces = ['bank']", web(), false),
        ("min_impact = 'down'", web(), false),
        ("", with(web(), |it| it.signal.effect = Effect::None), false),
        ("min_severity = 'critical'", alerting("warning"), false),
        ("min_severity = 'critical'", alerting("critical"), true),
        ("min_severity = 'critical'", web(), true),
        (
            "",
            with(web(), |it| it.state = IncidentState::Snoozed),
            false,
        ),
        (
            "",
            with(web(), |it| it.signal.kind = IncidentKind::Requested),
            false,
        ),
    ] {
        assert_eq!(
            Pager::new(filter).news(60, &[incident]).len(),
            usize::from(is_told),
            "{filter}"
        );
    }
}
