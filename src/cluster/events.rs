//! A namespace's events, kept small: a busy one has tens of thousands, and an investigation wants a few.

use std::sync::Arc;

use jiff::Timestamp;

use super::reader::{MAX_LIST_BYTES, Typed};
use super::{Error, Reader, Selector, page};
use crate::k8s::core::Event;
use crate::k8s::events;

/// What events are chosen by. The rest is decoded only for those that are.
pub struct PackedEvent {
    /// `Kind/name`.
    pub subject: Box<str>,
    pub is_warning: bool,
    pub last_seen: Option<Timestamp>,
    json: Box<[u8]>,
}

impl PackedEvent {
    fn new(mut event: Event) -> Self {
        event.metadata.managed_fields = None;
        event.metadata.resource_version = None;
        event.involved_object.resource_version = None;
        Self {
            subject: events::subject(&event).into(),
            is_warning: events::is_warning(&event),
            last_seen: events::last_seen(&event),
            json: serde_json::to_vec(&event)
                .unwrap_or_default()
                .as_slice()
                .into(),
        }
    }

    pub fn unpack(&self) -> Result<Event, Error> {
        page::decode(&self.json)
    }
}

impl Reader {
    /// A list of several pages is shared between passes too, since incidents seldom arrive in one.
    pub async fn events(
        &self,
        namespace: Option<&str>,
        selector: &Selector,
    ) -> Result<Arc<Vec<PackedEvent>>, Error> {
        let list = selector.applied_to(&Event::resource().collection_path(namespace)?);
        let read = async {
            let mut all = Vec::new();
            self.each_item(&list, MAX_LIST_BYTES, |event| {
                all.push(PackedEvent::new(event))
            })
            .await?;
            Ok(all)
        };
        if !self.is_sharing() {
            return read.await.map(Arc::new);
        }
        let shared = async {
            let all = self.long_lists.once(&list, read).await;
            if !all.as_ref().is_ok_and(|all| all.len() > page::FIRST_SIZE) {
                self.long_lists.forget_answer::<Vec<PackedEvent>>(&list);
            }
            all
        };
        self.once(&list, shared).await.map(Arc::unwrap_or_clone)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::cluster::Fake;

    #[tokio::test]
    async fn a_second_pass_lists_few_events_again_and_many_not() {
        for (count, lists) in [(3, 2), (page::FIRST_SIZE + 1, 1)] {
            let fake = Fake::new((0..count).map(|number| {
                let metadata = json!({"namespace": "shop", "name": format!("e{number}")});
                json!({"kind": "Event", "metadata": metadata, "involvedObject": {"kind": "Pod", "name": "web"}, "message": "hello"})
            }));
            for _ in 0..2 {
                let all = fake
                    .reader()
                    .sharing()
                    .events(Some("shop"), &Selector::default())
                    .await
                    .unwrap();
                assert_eq!((all.len(), &*all[0].subject), (count, "Pod/web"));
                assert_eq!(all[0].unpack().unwrap().message.unwrap(), "hello");
            }
            let begun = fake
                .requests()
                .into_iter()
                .filter(|it| !it.contains("continue="));
            assert_eq!(begun.count(), lists);
        }
    }
}
