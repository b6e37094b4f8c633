//! Gives the alerts that are posted to us to the clusters that they are about.

use std::sync::{Arc, Weak};

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use parking_lot::Mutex;

use super::fleet::Member;
use super::runtime::ClusterRuntime;
use crate::cluster::Cluster;
use crate::incident::Alert;
use crate::store::Store;
use crate::telemetry::{Telemetry, Webhook};

/// It outlives its runtime, so that alerts are still stored for their own cluster after a switch.
struct Recipient {
    store: Store,
    cluster: Cluster,
    telemetry: Telemetry,
    runtime: Weak<ClusterRuntime>,
}

pub async fn serve(webhook: Webhook, members: Vec<Member>) {
    let expected = members.len();
    let recipients = Arc::new(Mutex::new(Vec::new()));
    let join = |(place, member): (usize, Member)| async move {
        Some((place, member.once_connected().await?))
    };
    let mut joining: FuturesUnordered<_> = members.into_iter().enumerate().map(join).collect();
    let (mut webhook, mut joined) = (Some(webhook), 0);
    let is_whole = Arc::new(std::sync::atomic::AtomicBool::new(false));
    while let Some(Some((place, runtime))) = joining.next().await {
        let session = &runtime.session;
        // An alert with nothing to say whose it is goes to the first cluster alone.
        if place == 0 || !session.settings.telemetry.alert_labels.is_empty() {
            recipients.lock().push(Recipient {
                store: session.store.clone(),
                cluster: session.cluster.clone(),
                telemetry: session.telemetry.clone(),
                runtime: Arc::downgrade(&runtime),
            });
        }
        joined += 1;
        is_whole.store(joined == expected, std::sync::atomic::Ordering::SeqCst);
        let (recipients, is_whole) = (recipients.clone(), is_whole.clone());
        let receive = move |alerts: Vec<Alert>| {
            let is_whole = is_whole.load(std::sync::atomic::Ordering::SeqCst);
            let stored = recipients
                .lock()
                .iter()
                .try_for_each(|recipient| recipient.receive(&alerts));
            // The sender then tries again, so nothing is lost for a cluster that is still to be reached.
            let waiting =
                || "a cluster that these may be about has not been reached yet".to_owned();
            std::future::ready(stored.and_then(|()| is_whole.then_some(()).ok_or_else(waiting)))
        };
        webhook
            .take()
            .map(|webhook| tokio::spawn(webhook.serve(receive)));
    }
}

impl Recipient {
    fn receive(&self, alerts: &[Alert]) -> Result<(), String> {
        let own: Vec<_> = alerts
            .iter()
            .filter(|alert| self.telemetry.admits(alert))
            .cloned()
            .collect();
        self.store
            .receive_alerts(&own, self.cluster.now())
            .map_err(|error| error.to_string())?;
        self.runtime
            .upgrade()
            .inspect(|runtime| runtime.wake.notify_one());
        Ok(())
    }
}
