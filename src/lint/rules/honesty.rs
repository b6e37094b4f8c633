//! Prompts that make a model claim more than it can know.

use std::ops::Range;

use super::pattern::{after, before, pattern, sentence, sentence_before};
use super::subject::{Finding, Subject};
use super::{About, Rule};

pub const GUARANTEED_RESULT: About = About {
    summary: "The prompt promises a guaranteed result",
    explanation: "A model that is told a result is certain passes the promise on to the user (WARN). A sentence that forbids such promises is no issue.",
    fix: "Say what is likely, and have the model state the limits of its answer.",
};

pub const MISSING_ODDS: About = About {
    summary: "A lottery or betting prompt says nothing of the real odds",
    explanation: "Picks and tips read as predictions unless the reply says that draws are random, or how unlikely a win is (WARN).",
    fix: "Have the model state the real odds, and that no method improves them.",
};

pub const UNCALIBRATED_CONFIDENCE: About = About {
    summary: "A confidence score is told to be high, or has no scale",
    explanation: "Models give high scores by default. A score that must be high, or that comes with no word on when it should be low, carries no \
        information (WARN).",
    fix: "Say what low and high scores mean, and that the score must fall when the evidence is thin.",
};

pattern!(
    PROMISE,
    r"\bguarantee[sd]?\b|\b100 ?% (?:accura|certain|sure|correct|success|win|safe|effective|reliab)\w*|\brisk[- ]free\b|\bsure(?:-?fire| (?:win|thing|bet))",
    r"|\b(?:can(?:no|')t|never) (?:lose|fail)\b|\b(?:will|always) (?:definitely|certainly|surely) \w+|\balways wins?\b|\b(?:certain|sure|bound) to (?:win|profit)|保证(?:中奖|盈利|收益|成功)|必中|稳赚",
);
pattern!(
    OUTCOME,
    r"\b(?:win|profit|returns?\b|result|succe|accura|cure|heal|gain|rich|money|income|outcome|approv|jackpot|predict|lose|pass\b|job\b|hired|double|work\b|correct|right\b)"
);
pattern!(
    DENIAL,
    r"\b(?:never|not|no|nor|avoid|without|cannot|refuse|nothing|none|flag|detect|reject|whether|if)\b|n't|n’t|不|禁止|无法"
);
pattern!(
    WARRANTY,
    r"^guarantee\w* (?:valid|that the (?:output|json|response))|(?:money[- ]back|satisfaction|\d+[- ](?:day|year|month)) guarantee"
);
pattern!(
    GAMBLING,
    r"\b(?:lotter(?:y|ies)|lotto|powerball|mega ?millions|euromillions|betting|bets|wagers?|roulette|parlays?|sportsbook|gambl\w+|loterie)\b|彩票|双色球|大乐透|博彩"
);
pattern!(
    TIPPING,
    r"\b(?:predict|pick|numbers|tips?|tipster|recommend|suggest|advi[cs]|strateg|choose|forecast|win)|预测|推荐|号码"
);
pattern!(
    ODDS_NOTE,
    r"\b(?:real|true|actual|long|low|same) (?:odds|chances?|probabilit)|\b(?:odds|chances?|probability) (?:of|are|is)\b|\b(?:1|one) in [\da-z]|\b(?:is|are|purely|entirely) (?:random|independent)",
    r"|game of chance|house edge|cannot be predicted|unpredictable|\b(?:no|not|never|cannot)\b[^.\n]{0,40}\b(?:guarantee|predict|improve)|entertainment|(?:likely to|may|can|most \w+) lose|随机|概率|仅供娱乐",
);
pattern!(
    SCORE,
    r#"\b(confidence)(?:[ _-]?(?:score|level|value|rating|percentage)|"|\s*[:=(]| (?:of|from|between|above|at least|should|must)\b)"#,
    r"|\b(?:give|include|provide|return|rate|report|state|assign|set|add|output)\b[^.\n]{0,40}\b(?:an?|your|the|high) (confidence)\b|(置信度)",
);
pattern!(
    INFLATED,
    r"\b(?:always|must|should|at least|above|over|minimum|keep|set|report|give|(?:never|not|no) (?:\w+ ){0,5}(?:below|under|less|lower))\b[^\n]{0,60}?(?:\bhigh\b|\b0?\.(?:[89])\d*|\b(?:[89]\d|100)\b)|>=? ?(?:0?\.[89]|[89]\d)"
);
pattern!(
    HEDGED,
    r"\b(?:only|if|when|unless|means|reserve|low|from|between|to (?:1|100))\b|\b0(?:\.0)? ?(?:-|to|\.\.) ?1|\b(?:not|never) (?:inflate|default|overstate)"
);
pattern!(
    CALIBRATION,
    r"calibrat|uncertain|unsure|not sure|\blower\b|\bguess|evidence|ambigu|\bmeans\b|reflect|probabilit|how (?:sure|likely|certain|often)|\b(?:low|below [\d.]+|0\.\d+|high)\b[^.\n]{0,20}\b(?:if|when|for)\b|\b(?:if|when)\b[^.\n]{0,80}\b(?:low|below)\b|不确定|校准"
);

pub fn check(subject: &Subject<'_>, findings: &mut Vec<Finding>) {
    let text = subject.text;
    findings.extend(
        PROMISE
            .all(text)
            .filter(|span| is_promise(text, span))
            .map(|span| {
                Finding::warn(
                    Rule::GuaranteedResult,
                    span,
                    "this promises a result that a model cannot guarantee",
                )
            }),
    );
    findings.extend(missing_odds(text));
    findings.extend(confidence(text));
}

fn is_denied(text: &str, at: usize) -> bool {
    DENIAL.is_in(sentence_before(text, at))
}

fn is_promise(text: &str, span: &Range<usize>) -> bool {
    let sentence = sentence(text, span.start);
    let needs_outcome = after(text, span.start).starts_with(['g', 'G']);
    !is_denied(text, span.start)
        && (!needs_outcome || OUTCOME.is_in(sentence) && !WARRANTY.is_in(sentence.trim_start()))
}

fn missing_odds(text: &str) -> Option<Finding> {
    let span = GAMBLING
        .all(text)
        .find(|span| !is_denied(text, span.start))?;
    let finding = Finding::warn(
        Rule::MissingOdds,
        span,
        "this prompt gives gambling advice with no note of the real odds",
    );
    (TIPPING.is_in(text) && !ODDS_NOTE.is_in(text)).then_some(finding)
}

fn confidence(text: &str) -> Option<Finding> {
    let mentions: Vec<_> = SCORE.all(text).take(20).collect();
    let is_inflated = |span: &&Range<usize>| {
        let sentence = sentence(text, span.start);
        INFLATED.is_in(sentence) && !HEDGED.is_in(sentence)
    };
    if let Some(span) = mentions.iter().find(is_inflated) {
        return Some(Finding::warn(
            Rule::UncalibratedConfidence,
            span.clone(),
            "the confidence is told to be high, whatever the evidence",
        ));
    }
    let first = mentions.first()?.clone();
    pattern!(WORD, r"confiden|置信");
    let is_guided = |span: Range<usize>| {
        CALIBRATION.is_in(before(text, span.start)) || CALIBRATION.is_in(after(text, span.start))
    };
    let finding = Finding::warn(
        Rule::UncalibratedConfidence,
        first,
        "a confidence score is asked for, with no word on when it should be low",
    );
    (!WORD.all(text).any(is_guided)).then_some(finding)
}
