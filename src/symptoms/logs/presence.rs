//! Whether a symptom in a log has stopped since a moment, such as that of a fix.

use futures::future::join_all;
use jiff::Timestamp;

use super::requests::successes_needed;
use super::series::{Series, seconds};
use super::{FAILED_REQUESTS, Recent, SLOW_REQUESTS, What, failures};
use crate::cluster::Reader;
use crate::incident::{Observed, Presence, Symptom};
use crate::k8s::core::Pod;
use crate::k8s::health::HOLD;
use crate::k8s::{Conditions, Meta, Workload, containers, typed};
use crate::logs::Moment;
use crate::text;
use crate::wording;

const MOST_PODS: usize = 4;
/// With no success to show for it, an error must have stayed away at least this long, in seconds.
const QUIET: f64 = 30.0;
const LONGEST_QUIET: f64 = 300.0;
/// Even successes must have gone on for this long.
const BRIEFEST: f64 = 8.0;

/// Reads the logs of the pods that the subject has now, which may be new ones. Silence is no recovery of requests.
pub async fn presence(reader: &Reader, symptom: &Symptom, since: Timestamp) -> Presence {
    let (subject, Observed::Log { pod, container, .. }) = (&symptom.subject, &symptom.observed)
    else {
        return Presence::Unknown("it was not seen in a log".into());
    };
    let unread = |error: crate::cluster::Error| {
        Presence::Unknown(text::clean(&format!(
            "the log of {subject} could not be read: {error}"
        )))
    };
    let object = match reader
        .get(&subject.api_kind(), &subject.namespace, &subject.name)
        .await
    {
        Err(error) if error.status() == Some(404) => return Presence::Gone,
        Err(error) => return unread(error),
        Ok(object) => object,
    };
    let mut pods: Vec<Pod> = match reader.pods_of(&object).await {
        Ok(pods) => pods.iter().filter_map(typed).collect(),
        Err(error) => return unread(error),
    };
    pods.retain(|it| {
        it.holds("Ready")
            && !it.is_deleted()
            && containers(it).any(|own| own.spec.name == *container)
    });
    pods.sort_by_key(|it| it.name() != pod);
    if pods.is_empty() {
        return match Workload::new(object).desired() {
            Some(1..) => {
                Presence::Unknown(format!("{subject} has no Ready pod whose log could tell"))
            }
            _ => Presence::Gone,
        };
    }
    let reads = pods.iter().take(MOST_PODS);
    let reads: Vec<_> = reads
        .map(|it| {
            super::read(
                reader,
                None,
                [&subject.namespace, it.name(), container],
                HOLD,
            )
        })
        .collect();
    let answers: Vec<_> = (join_all(reads).await.into_iter())
        .map(|read| read.map(|recent| in_log(&recent, symptom, since)))
        .collect();
    let mut doubt = None;
    let is_gone_somewhere = answers.iter().any(|it| matches!(it, Ok(Answer::Gone)));
    for answer in answers {
        match answer {
            Ok(Answer::Present(what)) => {
                return Presence::Present(format!("{subject} still shows it: {what}"));
            }
            Ok(Answer::Idle) if !is_gone_somewhere => {
                doubt = Some(Presence::Unknown(format!(
                    "{subject} has logged no request since"
                )))
            }
            Ok(Answer::TooSoon) => {
                doubt = Some(Presence::Unknown(format!(
                    "the log of {subject} has not been clear for long enough"
                )))
            }
            Ok(Answer::Gone | Answer::Idle) => {}
            Err(error) => doubt = Some(unread(error)),
        }
    }
    doubt.unwrap_or(Presence::Gone)
}

enum Answer {
    Gone,
    Present(String),
    TooSoon,
    Idle,
}

fn in_log(Recent { log, view, .. }: &Recent, symptom: &Symptom, since: Timestamp) -> Answer {
    let Observed::Log {
        template,
        count,
        share,
        ..
    } = &symptom.observed
    else {
        return Answer::TooSoon;
    };
    let is_after = |moment: &Moment, time: Timestamp| moment.at.is_none_or(|at| at > time);
    // Work that now fails in another way is no more fixed than before.
    let failures = failures(log, *view);
    let going_on = failures
        .iter()
        .find(|it| log.lines[it.line].at.is_none_or(|at| at > since));
    let own = log.errors.iter().find(|error| error.template == *template);
    let is_about_requests = [FAILED_REQUESTS, SLOW_REQUESTS].contains(&template.as_str());
    let is_bad = |request: &crate::logs::Request| {
        request.failed()
            || template == SLOW_REQUESTS && request.seconds >= Some(super::requests::SLOW_SECONDS)
    };
    let last = match own {
        Some(error) => Some(error.last()),
        None => log
            .requests
            .iter()
            .rfind(|it| is_about_requests && is_bad(&it.1))
            .map(|it| it.0),
    };
    let clear_since = last.and_then(|it| it.at).map_or(since, |at| at.max(since));
    let clear_for = seconds(clear_since, view.now);
    let served = log
        .requests
        .iter()
        .filter(|it| is_after(&it.0, clear_since) && it.1.succeeded())
        .count();
    let is_served = served >= successes_needed(share.unwrap_or(1.0)) && clear_for >= BRIEFEST;
    let pause = match own {
        Some(error) => Series::latest(&error.repeats).longest_pause(),
        None => seconds(symptom.onset, since) / f64::from((*count).max(1)),
    };
    let is_quiet = clear_for >= (3.0 * pause).clamp(QUIET, LONGEST_QUIET);
    // One that was usual before the fault may trickle on after the fix.
    let served_since = || {
        log.requests
            .iter()
            .filter(|it| is_after(&it.0, since) && it.1.succeeded())
            .count()
    };
    let is_trickle =
        is_about_requests && served_since() >= 10 * successes_needed(share.unwrap_or(1.0));
    match going_on {
        Some(failure)
            if !(is_served
                && matches!(failure.what, What::Error(error) if error.template == *template)) =>
        {
            Answer::Present(text::clean(&failure.describe()))
        }
        _ if is_served || is_trickle || is_quiet && !is_about_requests => Answer::Gone,
        _ => match last.filter(|it| is_after(it, since) && served == 0 && !is_quiet) {
            Some(last) => Answer::Present(format!(
                "“{}”",
                wording::clip(&log.lines[last.line].text, 160)
            )),
            None if is_about_requests && served == 0 => Answer::Idle,
            None => Answer::TooSoon,
        },
    }
}
