//! The answers of one pass of investigations, so that the same question is asked once.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::OnceCell;

use super::error::Error;

/// How long an answer is given out, and held.
pub(super) const LIFETIME: Duration = Duration::from_secs(10);

type Key = (TypeId, String);
type Answer = Result<Arc<dyn Any + Send + Sync>, Error>;

#[derive(Default)]
pub(super) struct Pass {
    answers: Mutex<HashMap<Key, Arc<OnceCell<Answer>>>>,
}

impl Pass {
    /// Runs `ask`, unless another caller has a `T` for this request or is getting one.
    pub async fn once<T: Any + Send + Sync>(
        self: &Arc<Self>,
        request: &str,
        ask: impl Future<Output = Result<T, Error>>,
    ) -> Result<Arc<T>, Error> {
        let key = (TypeId::of::<T>(), request.to_owned());
        let cell = self.answers.lock().entry(key.clone()).or_default().clone();
        let first = || async move {
            let answer: Answer = ask.await.map(|value| Arc::new(value) as _);
            match &answer {
                // Those who are waiting share the failure, and whoever comes later tries again.
                Err(error) if !error.is_not_found() && !error.is_forbidden() => self.forget(&key),
                _ => self.forget_later(key),
            }
            answer
        };
        let answer = cell.get_or_init(first).await.clone()?;
        Ok(answer.downcast().expect("the type is part of the key"))
    }

    pub fn forget_answer<T: Any>(&self, request: &str) {
        self.forget(&(TypeId::of::<T>(), request.to_owned()));
    }

    fn forget(&self, key: &Key) {
        let _freed_outside_the_lock = self.answers.lock().remove(key);
    }

    fn forget_later(self: &Arc<Self>, key: Key) {
        let pass = Arc::downgrade(self);
        tokio::spawn(async move {
            tokio::time::sleep(LIFETIME).await;
            if let Some(pass) = pass.upgrade() {
                pass.forget(&key);
            }
        });
    }
}
