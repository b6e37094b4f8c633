//! The alerts that are firing, whether they were polled or posted to us.

use jiff::SignedDuration;

use super::Session;
use crate::incident::Alert;

/// Alertmanager repeats a firing alert every four hours by default, so one unheard of for longer has ended.
const POSTED_ALERT_LIFE: SignedDuration = SignedDuration::from_hours(5);

impl Session {
    /// `None` when Alertmanager cannot be asked: unknown is not "none firing".
    pub(super) async fn poll_alerts(&self) -> Option<Vec<Alert>> {
        if self.telemetry.has_alertmanager() {
            self.telemetry.alerts().await.ok()
        } else {
            Some(Vec::new())
        }
    }

    pub(super) fn with_posted_alerts(&self, mut polled: Vec<Alert>) -> Vec<Alert> {
        let mut posted = self
            .store
            .alerts_received_since(self.cluster.now() - POSTED_ALERT_LIFE)
            .unwrap_or_default();
        posted.retain(|alert| {
            polled
                .iter()
                .all(|known| known.fingerprint != alert.fingerprint)
        });
        polled.append(&mut posted);
        polled
    }
}
