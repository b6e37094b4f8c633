//! Builds request paths, and keeps every one of them away from Secrets.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::error::{Error, quote};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b':');
const MAX_NAME_BYTES: usize = 253;

/// A name as one path segment. The API server decodes `%2F`, so a slash cannot be escaped, only refused.
pub(super) fn segment(name: &str) -> Result<String, Error> {
    if matches!(name, "" | "." | "..")
        || name.contains(['/', '%', '\\'])
        || name.len() > MAX_NAME_BYTES
    {
        return Err(Error::BadRequest(format!(
            "\"{}\" is not the name of a Kubernetes object",
            quote(name)
        )));
    }
    Ok(utf8_percent_encode(name, RESERVED).to_string())
}

/// Appends the parameters that have a value.
pub(super) fn with_query(path: &str, parameters: &[(&str, &str)]) -> String {
    let mut full = path.to_owned();
    for (name, value) in parameters.iter().filter(|(_, value)| !value.is_empty()) {
        full.push(if full.contains('?') { '&' } else { '?' });
        full.push_str(name);
        full.push('=');
        full.extend(utf8_percent_encode(value, RESERVED));
    }
    full
}

pub(super) fn invalid(path: &str) -> Error {
    Error::BadRequest(format!(
        "{} is not a path that Watchstand may request",
        quote(path)
    ))
}

/// Every request passes here last, whoever built its path.
pub(super) fn refuse_secrets(path: &str) -> Result<(), Error> {
    let decoded = percent_decode_str(path).decode_utf8_lossy().to_lowercase();
    let segments: Vec<&str> = decoded
        .split('/')
        .filter(|segment| !segment.is_empty())
        .collect();
    if segments
        .iter()
        .any(|segment| matches!(*segment, "." | ".."))
    {
        return Err(invalid(path));
    }
    let mut rest = segments.as_slice();
    // Looking behind every `api/v1` also covers a proxy that leads back to the API server.
    while let [first, tail @ ..] = rest {
        if let ("api", ["v1", "watch", resource @ ..] | ["v1", resource @ ..]) = (*first, tail)
            && matches!(resource, ["secrets", ..] | ["namespaces", _, "secrets", ..])
        {
            return Err(Error::Secret);
        }
        rest = tail;
    }
    Ok(())
}

/// The paths beyond objects that a reader may GET. A GET on others can act: `exec`, or a pod's proxy.
pub(super) fn allow_raw_read(path_and_query: &str) -> Result<(), Error> {
    let path = path_and_query.split('?').next().unwrap_or_default();
    refuse_secrets(path)?;
    let segments: Vec<&str> = path.split('/').collect();
    match segments.as_slice() {
        ["", "version"]
        | ["", "apis", "metrics.k8s.io", ..]
        | ["", "api", "v1", "nodes", _, "proxy", "stats", "summary"]
        | ["", "api", "v1", "nodes", _, "proxy", "metrics", "cadvisor"]
        | ["", "api", "v1", "namespaces", _, "services", _, "proxy", ..]
            if !segments
                .iter()
                .take(7)
                .any(|segment| segment.to_lowercase().contains("%2f")) =>
        {
            Ok(())
        }
        _ => Err(invalid(path)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_leave_its_segment() {
        for name in ["", ".", "..", "../secrets/db", "a/b", "a%2Fb"] {
            assert!(segment(name).is_err(), "{name}");
        }
        assert_eq!(segment("a?watch=1#").unwrap(), "a%3Fwatch%3D1%23");
        assert_eq!(segment("system:node.a-b").unwrap(), "system:node.a-b");
    }

    #[test]
    fn no_spelling_of_a_path_reaches_a_secret() {
        for path in [
            "/api/v1/secrets",
            "/api/v1/namespaces/shop/secrets/db",
            "/api/v1/watch/namespaces/shop/secrets",
            "//api/v1//namespaces/shop/%73ecrets",
            "/api/v1/namespaces/shop%2Fsecrets",
            "/api/v1/namespaces/shop/pods/../secrets",
            "/api/v1/namespaces/default/services/kubernetes/proxy/api/v1/secrets",
        ] {
            assert!(refuse_secrets(path).is_err(), "{path}");
        }
    }

    #[test]
    fn other_objects_may_be_named_secrets() {
        for path in [
            "/api/v1/namespaces/secrets/pods",
            "/api/v1/namespaces/a/configmaps/secrets",
        ] {
            assert_eq!(refuse_secrets(path), Ok(()));
        }
    }

    #[test]
    fn raw_reads_are_limited_to_telemetry() {
        assert_eq!(
            allow_raw_read("/api/v1/nodes/a/proxy/stats/summary?only_cpu_and_memory=true"),
            Ok(())
        );
        assert_eq!(
            allow_raw_read(
                "/api/v1/namespaces/m/services/prom:9090/proxy/api/v1/query?query=a%2Fb"
            ),
            Ok(())
        );
        for path in [
            "/api/v1/namespaces/a/pods/b/exec?command=sh",
            "/api/v1/nodes/a/proxy/run/a/b/c",
            "/api/v1/nodes/a%2Fproxy%2Frun/proxy/stats/summary",
            "/apis/metrics.k8s.io/../../api/v1/pods",
        ] {
            assert!(allow_raw_read(path).is_err(), "{path}");
        }
    }
}
