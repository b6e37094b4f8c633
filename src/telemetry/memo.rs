//! Answers that are kept for a while, so that a storm of incidents asks each question once.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::OnceCell;

use super::Error;

type Entry<V> = (Instant, Arc<OnceCell<Arc<V>>>);

pub(super) struct Memo<K, V>(Mutex<HashMap<K, Entry<V>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V> Memo<K, V> {
    /// Callers that come together share one `ask`. A failure is not kept.
    pub(super) async fn get(
        &self,
        key: K,
        life: Duration,
        ask: impl Future<Output = Result<V, Error>>,
    ) -> Result<Arc<V>, Error> {
        let cell = {
            let mut entries = self.0.lock();
            entries.retain(|_, (asked, _)| asked.elapsed() < life);
            let fresh = || (Instant::now(), Arc::default());
            entries.entry(key).or_insert_with(fresh).1.clone()
        };
        let answer = cell.get_or_try_init(|| async { ask.await.map(Arc::new) });
        answer.await.cloned()
    }
}
