//! The slim record of a custom resource. Most are well, and have none.

use serde_json::Value;

use super::object::{message, seconds};
use super::{Name, Owner, Pool, Seconds};
use crate::json::Json;
use crate::k8s::custom::{self, Backend, Catalog, Reading};
use crate::k8s::{Target, qualified_kind};

const MOST_SIGNS: usize = 4;

#[derive(Debug, PartialEq)]
pub struct Custom {
    /// With its API group.
    pub kind: Name,
    pub name: Name,
    pub uid: Box<str>,
    pub generation: i64,
    pub created: Seconds,
    pub owner: Option<Owner>,
    /// What the runs of one schedule or template share. Only the latest of them counts.
    pub series: Option<Name>,
    pub reading: Reading,
    /// What it refers to, if it shows signs of a fault.
    pub needs: Vec<Target>,
    /// A route's Services.
    pub backends: Vec<Backend>,
    /// A gateway has said whether they exist.
    pub is_checked: bool,
}

impl Custom {
    pub fn from_json(object: &Value, catalog: &Catalog, pool: &mut Pool) -> Option<Self> {
        let mut reading = catalog.read(object);
        reading.signs.truncate(MOST_SIGNS);
        for sign in &mut reading.signs {
            sign.message = message(&sign.message).into();
        }
        let (name, backends) = (object.text("/metadata/name"), custom::backends(object));
        let series = reading
            .ended
            .map(|_| match object.text("/metadata/generateName") {
                "" => name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '-' || c == '.'),
                prefix => prefix,
            });
        let is_suspect = !reading.signs.is_empty();
        (is_suspect || series.is_some() || !backends.is_empty()).then(|| Self {
            kind: pool.name(&qualified_kind(
                object.text("/kind"),
                object.text("/apiVersion"),
            )),
            name: name.into(),
            uid: object.text("/metadata/uid").into(),
            generation: object.int("/metadata/generation").unwrap_or(0),
            created: seconds(object, "/metadata/creationTimestamp").unwrap_or(0),
            owner: Owner::of(object),
            series: series.map(|series| pool.name(series)),
            needs: if is_suspect {
                custom::references(object)
            } else {
                Vec::new()
            },
            reading,
            backends,
            is_checked: object
                .list("/status/parents")
                .iter()
                .flat_map(|parent| parent.list("/conditions"))
                .any(|it| it["type"] == "ResolvedRefs"),
        })
    }

    /// A controller that retries stamps its conditions anew, and that is no new start.
    pub fn succeed(&mut self, earlier: &Self) {
        let Some(before) = earlier
            .reading
            .signs
            .first()
            .filter(|_| self.uid == earlier.uid)
        else {
            return;
        };
        if self.generation == earlier.generation
            && let Some(sign) = self.reading.signs.first_mut()
        {
            sign.since = sign.since.min(before.since);
            sign.wait = sign.wait.min(before.wait);
        }
    }
}
