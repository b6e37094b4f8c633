//! The only writes to Alertmanager. Only `remedy` holds a [`Silencer`].

use std::sync::Arc;

use jiff::Timestamp;
use reqwest::Method;
use serde_json::{Value, json};

use super::http::Http;
use super::{Error, Labels, Source};
use crate::config::{self, Endpoint};
use crate::json::Json;
use crate::text;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Silence {
    pub id: String,
    pub comment: String,
    /// It has not expired.
    pub active: bool,
}

#[derive(Clone)]
pub struct Silencer(Arc<Http>);

impl Silencer {
    /// `None` unless Alertmanager has a URL, since the cluster's proxy is only ever read through.
    pub fn new(settings: &config::Telemetry) -> Option<Self> {
        let Some(Endpoint::Url(url, access)) = &settings.alertmanager else {
            return None;
        };
        let http = Http::new(Source::Alertmanager, url, access, settings.timeout);
        Some(Self(Arc::new(http)))
    }

    /// Silences the alerts that have exactly these label values, and returns the silence's id.
    pub async fn create_silence(
        &self,
        labels: &Labels,
        until: Timestamp,
        created_by: &str,
        comment: &str,
    ) -> Result<String, Error> {
        if labels.values().all(String::is_empty) {
            return Err(Error::BadRequest(
                "a silence without labels would hide every alert",
            ));
        }
        let matcher = |(name, value)| json!({"name": name, "value": value, "isEqual": true, "isRegex": false});
        let silence = json!({
            "matchers": labels.iter().map(matcher).collect::<Vec<Value>>(),
            "startsAt": Timestamp::now(),
            "endsAt": until,
            "createdBy": created_by,
            "comment": comment,
        });
        let answer = self
            .0
            .send(Method::POST, "/api/v2/silences", Some(&silence))
            .await?;
        let id = answer.text("/silenceID");
        is_id(id)
            .then(|| id.to_owned())
            .ok_or(Error::Malformed(Source::Alertmanager))
    }

    pub async fn silences(&self) -> Result<Vec<Silence>, Error> {
        let answer = self.0.send(Method::GET, "/api/v2/silences", None).await?;
        let listed = answer
            .as_array()
            .ok_or(Error::Malformed(Source::Alertmanager))?;
        let read = |silence: &Value| Silence {
            id: text::clean(silence.text("/id")),
            comment: text::clean(silence.text("/comment")),
            active: silence.text("/status/state") != "expired",
        };
        Ok(listed.iter().map(read).collect())
    }

    pub async fn expire_silence(&self, id: &str) -> Result<(), Error> {
        if !is_id(id) {
            return Err(Error::BadRequest("that is not the id of a silence"));
        }
        self.0
            .send(Method::DELETE, &format!("/api/v2/silence/{id}"), None)
            .await
            .map(drop)
    }
}

fn is_id(id: &str) -> bool {
    !id.is_empty() && id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
}
