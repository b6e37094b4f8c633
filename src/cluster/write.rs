//! The only way to change a cluster. `remedy` alone may hold it.

use std::sync::Arc;
use std::time::Duration;

use http::header::{ACCEPT, CONTENT_TYPE};
use http::{Method, Request};
use kube::client::Body;
use serde_json::Value;

use super::connection::{self, Connection, JSON};
use super::error::Error;
use super::path;

const WRITE_DEADLINE: Duration = Duration::from_secs(15);

#[derive(Clone)]
pub struct WriteChannel {
    pub(super) connection: Arc<Connection>,
}

impl WriteChannel {
    /// Sends the request once and never again. After an error, see [`Error::outcome_unknown`].
    pub async fn send(
        &self,
        method: Method,
        path_and_query: &str,
        content_type: &str,
        body: &Value,
    ) -> Result<Value, Error> {
        let bytes = if body.is_null() {
            Vec::new()
        } else {
            body.to_string().into_bytes()
        };
        let request = Request::builder()
            .method(method)
            .uri(path_and_query)
            .header(CONTENT_TYPE, content_type)
            .header(ACCEPT, JSON)
            .body(Body::from(bytes))
            .map_err(|_| path::invalid(path_and_query))?;
        connection::within(WRITE_DEADLINE, async {
            let response = self.connection.send(request).await?;
            connection::parse(&connection::collect(response.into_body()).await?)
        })
        .await
    }
}
