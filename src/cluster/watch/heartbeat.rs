//! A quiet watch and a dead connection look alike, so the server is asked for a sign of life.

use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Shared;
use crate::cluster::Error;
use crate::cluster::connection::JSON;

const INTERVAL: Duration = Duration::from_secs(5);
const OVERDUE: Duration = Duration::from_secs(8);

pub(super) async fn beat(shared: Arc<Shared>) {
    let mut last_heard = Instant::now();
    loop {
        tokio::time::sleep(INTERVAL).await;
        let fall_silent = |error| {
            *shared.silence.lock() = Some((last_heard, error));
            shared.announce();
        };
        // An overdue request runs on, since it may be waiting for a slow login plugin.
        let mut request = pin!(shared.reader.connection.get_bytes("/version", JSON));
        let answer = match tokio::time::timeout(OVERDUE, &mut request).await {
            Ok(answer) => answer,
            Err(_) => {
                fall_silent(Error::TimedOut(OVERDUE));
                request.await
            }
        };
        match answer {
            // A refusal of this one path is a sign of life too.
            Err(error) if !matches!(error.status(), Some(402..500)) => fall_silent(error),
            _ => {
                last_heard = Instant::now();
                if shared.silence.lock().take().is_some() {
                    shared.revivals.send_replace(());
                    shared.announce();
                }
            }
        }
    }
}
