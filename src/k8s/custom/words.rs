//! What the names of conditions, reasons and phases mean, whichever way they are spelled.

/// The beginnings of words that say that something has gone wrong.
const FAILURE_STEMS: [&str; 28] = [
    "abort",
    "broken",
    "conflict",
    "corrupt",
    "crash",
    "degraded",
    "denied",
    "disconnected",
    "error",
    "exceeded",
    "fail",
    "fatal",
    "forbidden",
    "invalid",
    "misconfigur",
    "orphan",
    "refused",
    "rejected",
    "stalled",
    "timedout",
    "timeout",
    "unauthori",
    "unavailable",
    "unhealthy",
    "unreachable",
    "unrecoverable",
    "unschedulable",
    "unsuccessful",
];
const FAILURE_WORDS: [&str; 10] = [
    "bad",
    "cannot",
    "critical",
    "err",
    "exception",
    "lost",
    "missing",
    "offline",
    "red",
    "unable",
];
/// What a resource is for. It is at fault when one of these is not so.
const GOALS: [&str; 19] = [
    "accepted",
    "admitted",
    "available",
    "deployed",
    "established",
    "health",
    "healthy",
    "installed",
    "programmed",
    "ready",
    "reconciled",
    "refs",
    "succeeded",
    "success",
    "successful",
    "synced",
    "synchronized",
    "valid",
    "validated",
];
const WELL: [&str; 13] = [
    "active",
    "bound",
    "complete",
    "completed",
    "connected",
    "done",
    "finished",
    "green",
    "ok",
    "online",
    "provisioned",
    "running",
    "up",
];
const PAUSE_STEMS: [&str; 4] = ["hibernat", "pause", "stopped", "suspend"];
/// Reasons for which a goal is rightly not met.
const RESTING: [&str; 9] = [
    "cancelled",
    "canceled",
    "completed",
    "disabled",
    "halted",
    "idle",
    "inactive",
    "skipped",
    "zero",
];
const NEGATIONS: [&str; 4] = ["no", "non", "not", "without"];

/// `ErrRegisterACMEAccount`, `HEALTH_ERR` and `Unable to create` all become plain words.
pub fn split(name: &str) -> Vec<String> {
    const LONGEST: usize = 200;
    let letters: Vec<char> = name.chars().take(LONGEST).collect();
    let mut spaced = String::new();
    for (index, letter) in letters.iter().enumerate() {
        let after_lower = index > 0 && letters[index - 1].is_lowercase();
        let before_lower = letters
            .get(index + 1)
            .is_some_and(|next| next.is_lowercase());
        if letter.is_uppercase() && (after_lower || before_lower) {
            spaced.push(' ');
        }
        spaced.extend(letter.to_lowercase());
    }
    let words = spaced.split(|c: char| !c.is_alphanumeric());
    words
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect()
}

fn is_among(word: &str, list: &[&str]) -> bool {
    list.contains(&word)
}

fn has_stem(word: &str, stems: &[&str]) -> bool {
    stems.iter().any(|stem| word.starts_with(stem))
}

/// `Failed`, `HasErrors`, `NotReady` and `SecretNotFound`, but not `NoErrors` or `FailingOver`.
pub fn says_failure(name: &str) -> bool {
    let words = split(name);
    words.iter().enumerate().any(|(index, word)| {
        let negated = index > 0 && is_among(&words[index - 1], &NEGATIONS);
        let next = words.get(index + 1).map_or("", String::as_str);
        let is_failover = word == "failover" || next == "over";
        let is_failure = (has_stem(word, &FAILURE_STEMS) || is_among(word, &FAILURE_WORDS))
            && !is_failover
            || (word == "timed" && next == "out");
        match negated {
            true => is_among(word, &GOALS) || is_among(word, &["found", "allowed", "connected"]),
            false => is_failure,
        }
    })
}

/// `Failed` and `ConfigError`, which are not on their way to anything, as `NotReady` and `red` may be.
pub fn says_outright_failure(name: &str) -> bool {
    says_failure(name)
        && split(name)
            .iter()
            .any(|word| has_stem(word, &["fail", "error", "invalid"]))
}

/// A sentence such as `Credentials are not set`.
pub fn says_not(phase: &str) -> bool {
    let words = split(phase);
    words.len() > 2 && words.iter().any(|word| word == "not") && !says_resting(phase)
}

/// `Ready`, `ResolvedRefs` and `DatabaseAvailable`.
pub fn is_goal(name: &str) -> bool {
    split(name)
        .last()
        .is_some_and(|word| is_among(word, &GOALS))
        && !says_failure(name)
}

/// A goal of the whole resource, and not of a part of it.
pub fn is_main_goal(name: &str) -> bool {
    is_goal(name) && (split(name).len() == 1 || name == "ResolvedRefs")
}

pub fn says_well(name: &str) -> bool {
    let is_well = |word: &String| is_among(word, &GOALS) || is_among(word, &WELL);
    !says_failure(name)
        && split(name)
            .iter()
            .any(|word| word != "health" && is_well(word))
}

/// `Creating`, `WaitingForPods` and `UpgradeInProgress`.
pub fn says_on_its_way(name: &str) -> bool {
    let is_ongoing = |word: &String| word.len() > 5 && word.ends_with("ing") || word == "progress";
    split(name).iter().any(is_ongoing) && !says_failure(name)
}

pub fn says_pause(name: &str) -> bool {
    let words = split(name);
    words.iter().any(|word| has_stem(word, &PAUSE_STEMS))
        && !words.iter().any(|word| is_among(word, &NEGATIONS))
        && !says_failure(name)
}

/// `suspend` and `pause-reconciliation`, but not `pauseOnFailure` or `suspendTimeout`.
pub fn is_only_pause(name: &str) -> bool {
    let is_pause = |word: &String| has_stem(word, &PAUSE_STEMS) || word.starts_with("reconcil");
    says_pause(name) && split(name).iter().all(is_pause)
}

/// `ScaledToZero`, `NotRequired` and `ReconcilePaused`.
pub fn says_resting(reason: &str) -> bool {
    let words = split(reason);
    let unneeded = words.windows(2).any(|pair| {
        is_among(&pair[0], &NEGATIONS)
            && is_among(
                &pair[1],
                &[
                    "applicable",
                    "configured",
                    "enabled",
                    "needed",
                    "requested",
                    "required",
                    "traffic",
                ],
            )
    });
    says_pause(reason)
        || unneeded
        || (words.iter().any(|word| is_among(word, &RESTING)) && !says_failure(reason))
}
