//! A line of an access log, a server's or a client's, as a request with its outcome.

use super::{Address, capture, pattern};

#[derive(Debug, Clone, PartialEq)]
pub struct Request {
    /// 0 when no answer came.
    pub status: u16,
    /// Without its query. Empty when the line has none.
    pub path: String,
    /// Whom it was sent to, where the line gives a whole URL, as a client's does.
    pub host: Option<Address>,
    pub seconds: Option<f64>,
    /// A health check or a scrape, which is no work.
    pub is_probe: bool,
}

type Fields = [(String, String)];

impl Request {
    /// No answer, a server's error, or a refusal under load. Any other 4xx may well be the caller's own doing.
    pub fn failed(&self) -> bool {
        matches!(self.status, 0 | 429 | 500 | 502..=504 | 506..)
    }

    pub fn succeeded(&self) -> bool {
        (100..400).contains(&self.status)
    }

    pub(super) fn in_text(line: &str) -> Option<Self> {
        let method_first = pattern!(concat!(
            r#"(?-u:\b)(?:GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS) +"?((?:/|[a-z]+://)[^\s"]*)"?(?: "?HTTP/[0-9.]+"?)?"#,
            r"(?: +(?:->|=>|-|from \S+|returned|status|with))*[ :=(\[]+(?P<status>[0-5][0-9]{2}|0)(?:$|[ ,)\]])",
        ));
        let status_first = pattern!(concat!(
            r#"(?:^|[ |\[])(?P<status>[1-5][0-9]{2})(?: +\|[^|]*\|[^|]*\| *| [0-9]+ - - [-A-Za-z]{4} [^"]*"|\]?:? )"#,
            r#"(?:GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS) +"?(/[^\s"]*)"#,
        ));
        let without_method = pattern!(concat!(
            r"^(https?://\S+) (?P<status>[0-5][0-9]{2})(?:$| )",
            r"|Completed (?P<rails>[1-5][0-9]{2}) [A-Za-z ]+ in [0-9]",
        ));
        let found = [method_first, status_first, without_method]
            .into_iter()
            .find_map(|pattern| pattern.find(line).and_then(|_| pattern.captures(line)))?;
        let status = found.name("status").or(found.name("rails"))?;
        let mut groups = found.iter().skip(1).flatten();
        let target = groups.find(|group| *group != status);
        Some(Self::new(
            status.as_str().parse().ok()?,
            target.map_or("", |target| target.as_str()),
            seconds_in(&line[status.end()..]),
            line,
        ))
    }

    pub(super) fn in_fields(fields: &Fields, line: &str) -> Option<Self> {
        let field = |names: &[&str]| {
            fields.iter().find_map(|(key, value)| {
                let last = key.rsplit('.').next().unwrap_or(key);
                let is_named = names.iter().any(|name| name.eq_ignore_ascii_case(last));
                (is_named && !value.is_empty()).then_some((last, value.as_str()))
            })
        };
        let target = field(&["path", "uri", "url", "request_uri", "route", "RequestPath"]);
        let is_http = target.is_some() || field(&["method", "request", "request_method"]).is_some();
        let status = match field(&[
            "status",
            "status_code",
            "statusCode",
            "response_code",
            "DownstreamStatus",
            "http_status",
        ]) {
            Some((key, _)) if key == "status" && !is_http && !line.contains("http") => None,
            Some((_, status)) => status.parse().ok().filter(|status| {
                matches!(status, 100..600) || *status == 0 && key_is_envoys(fields)
            }),
            None if is_http => field(&["code"]).and_then(|(_, code)| {
                grpc_status(code).or(code.parse().ok().filter(|code| matches!(code, 100..600)))
            }),
            None => None,
        }?;
        let in_millis = [
            "ms",
            "duration_ms",
            "latency_ms",
            "took_ms",
            "elapsed_ms",
            "time_ms",
            "responseTime",
            "durationMs",
        ];
        let seconds = match field(&in_millis) {
            Some((_, millis)) => millis.parse::<f64>().ok().map(|millis| millis / 1000.0),
            None => field(&["request_time", "duration_s", "seconds"])
                .and_then(|(_, seconds)| seconds.parse().ok())
                .or_else(|| seconds_in(field(&["duration", "latency", "took", "elapsed"])?.1)),
        };
        Some(Self::new(
            status,
            target.map_or("", |(_, it)| it),
            seconds,
            line,
        ))
    }

    fn new(status: u16, target: &str, seconds: Option<f64>, line: &str) -> Self {
        let (host, path) = match target.split_once("://") {
            Some((_, rest)) => (
                Address::in_url(target),
                rest.find('/').map_or("/", |at| &rest[at..]),
            ),
            None => (None, target),
        };
        let path = path.split('?').next().unwrap_or_default();
        let is_check = pattern!(
            r"(?i-u)/[-_]*(?:health[a-z_-]*|ready[a-z]*|readiness|livez?|liveness|ping|metrics|actuator)(?:/|$)"
        );
        Self {
            status,
            path: path.to_owned(),
            host,
            seconds,
            is_probe: line.contains("kube-probe/") || is_check.is_match(path),
        }
    }
}

/// Envoy writes 0 for a request that got no answer. Elsewhere a status of 0 is an exit code.
fn key_is_envoys(fields: &Fields) -> bool {
    fields.iter().any(|(key, _)| key == "response_flags")
}

/// The HTTP status that gRPC's own gateway gives each code.
fn grpc_status(code: &str) -> Option<u16> {
    Some(match code {
        "OK" => 200,
        "InvalidArgument" | "FailedPrecondition" | "OutOfRange" => 400,
        "Unauthenticated" => 401,
        "PermissionDenied" => 403,
        "NotFound" => 404,
        "AlreadyExists" | "Aborted" => 409,
        "ResourceExhausted" => 429,
        "Canceled" => 499,
        "Internal" | "Unknown" | "DataLoss" => 500,
        "Unavailable" => 503,
        "DeadlineExceeded" => 504,
        _ => return None,
    })
}

/// The first duration with a unit, such as `6.0 s` or `12ms`.
pub fn seconds_in(text: &str) -> Option<f64> {
    let span = pattern!(r"(?:^|[ =(:])([0-9]+(?:\.[0-9]+)? ?(?:ms|µs|us|s|secs?|seconds))(?-u:\b)");
    let Some(span) = capture(span, text) else {
        return capture(pattern!(r"(?:rt|request_time)=([0-9.]+)"), text)?
            .parse()
            .ok();
    };
    let (number, unit) = span.split_at(span.find(char::is_alphabetic)?);
    let scale = match unit {
        "ms" => 1e-3,
        "µs" | "us" => 1e-6,
        _ => 1.0,
    };
    Some(number.trim().parse::<f64>().ok()? * scale)
}

#[cfg(test)]
mod tests {
    use crate::logs::Entry;

    #[test]
    fn each_kind_of_access_log_gives_a_status_and_a_path() {
        let cases = [
            (
                r#"10.0.0.1 - - [02/Jan/2027:11:12:09 +0000] "GET /a?b=1 HTTP/1.1" 503 12 "-" "curl""#,
                503,
                "/a",
                None,
            ),
            (
                r#"[2027-01-02T11:12:09.000Z] "POST /pay HTTP/2" 0 DC - 0 0 3 -"#,
                0,
                "/pay",
                None,
            ),
            (
                r#"INFO:     10.0.0.1:5000 - "GET /a HTTP/1.1" 500 Internal Server Error"#,
                500,
                "/a",
                None,
            ),
            ("GET /a 200 5.0 ms - 12", 200, "/a", Some(0.005)),
            ("GET http://web:80/a 000 10.5s", 0, "/a", Some(10.5)),
            (
                r#"HTTP Request: GET http://web/a "HTTP/1.1 502 Bad Gateway""#,
                502,
                "/a",
                None,
            ),
            (
                r#"[GIN] 2027/01/02 - 11:12:09 | 500 |  2s |  10.0.0.1 | GET  "/a""#,
                500,
                "/a",
                Some(2.0),
            ),
            (
                r#"10.0.0.1:3 [02/Jan/2027:11:12:09.1] in web/s1 0/0/-1/-1/3 503 212 - - SC-- 1/1/0/0/3 0/0 "GET /a HTTP/1.1""#,
                503,
                "/a",
                None,
            ),
            (
                "Completed 500 Internal Server Error in 4ms",
                500,
                "",
                Some(0.004),
            ),
            (
                r#"{"req":{"method":"GET","url":"/a"},"res":{"statusCode":502},"responseTime":20}"#,
                502,
                "/a",
                Some(0.02),
            ),
            (
                "level=info method=GET path=/a status=429 duration=2s",
                429,
                "/a",
                Some(2.0),
            ),
            (
                r#"{"grpc.method":"Pay","grpc.code":"Unavailable"}"#,
                503,
                "",
                None,
            ),
        ];
        for (line, status, path, seconds) in cases {
            let request = Entry::parse(line).request.expect(line);
            assert_eq!(
                (request.status, &*request.path, request.seconds),
                (status, path, seconds),
                "{line}"
            );
        }
    }

    #[test]
    fn other_numbers_are_no_status() {
        for line in [
            r#"[error] 8#8: *122 connect() failed (111: Connection refused), request: "GET / HTTP/1.1", upstream: "http://10.0.0.1:500/""#,
            "loaded 500 rows",
            r#"{"msg":"child ended","status":137}"#,
            "GET /items 5000 rows",
        ] {
            assert_eq!(Entry::parse(line).request, None, "{line}");
        }
    }
}
