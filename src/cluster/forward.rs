//! One GET to a port on a pod's loopback, through the API server, whose RBAC thus decides who may ask.

use std::time::Duration;

use bytes::Bytes;
use http::Request;
use http::header::HOST;
use http_body_util::{BodyExt, Empty, Limited};
use hyper_util::rt::TokioIo;
use k8s_openapi::api::core::v1::Pod;
use kube::Api;
use tokio_util::task::AbortOnDropHandle;

use super::error::{Error, quote};
use super::{Cluster, connection, path};

const DEADLINE: Duration = Duration::from_secs(10);
const MAX_BYTES: usize = 32 << 20;

/// It takes the cluster, and not a reader, so that no tool can reach into a pod.
pub async fn get_from_pod(
    cluster: &Cluster,
    namespace: &str,
    pod: &str,
    port: u16,
    path_and_query: &str,
) -> Result<Bytes, Error> {
    path::segment(namespace).and(path::segment(pod))?;
    let pods: Api<Pod> =
        Api::namespaced(cluster.reader.connection.session.client().await?, namespace);
    let broken = |error: &dyn std::fmt::Display| Error::Interrupted(quote(&error.to_string()));
    connection::within(DEADLINE, async {
        let mut forwarder = pods
            .portforward(pod, &[port])
            .await
            .map_err(|error| match error {
                kube::Error::Api(status) if status.code == 403 => Error::Forbidden {
                    message: quote(&status.message),
                },
                other => broken(&other),
            })?;
        let stream = forwarder
            .take_stream(port)
            .ok_or_else(|| broken(&"the port was not opened"))?;
        let (mut sender, driver) = hyper::client::conn::http1::handshake(TokioIo::new(stream))
            .await
            .map_err(|error| broken(&error))?;
        let _driver = AbortOnDropHandle::new(tokio::spawn(driver));
        let request = Request::get(path_and_query)
            .header(HOST, "localhost")
            .body(Empty::<Bytes>::new());
        let response = sender
            .send_request(request.map_err(|_| path::invalid(path_and_query))?)
            .await
            .map_err(|error| broken(&error))?;
        let status = response.status();
        let body = Limited::new(response.into_body(), MAX_BYTES)
            .collect()
            .await
            .map_err(|error| broken(&error))?
            .to_bytes();
        forwarder.abort();
        if status.is_success() {
            Ok(body)
        } else {
            Err(Error::from_answer(status.as_u16(), &body))
        }
    })
    .await
}
