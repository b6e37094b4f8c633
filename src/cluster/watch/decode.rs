//! Turns the bytes of a list or a watch into objects, one at a time.

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::protobuf;
use crate::cluster::Error;
use crate::cluster::cache::{Kind, Object, Pool, WirePod};
use crate::cluster::error::quote;
use crate::json::Json;

/// The most that is ever held undecoded: a page of JSON, or one object.
const MAX_PENDING_BYTES: usize = 64 << 20;

pub(super) enum Item {
    Pod(Box<WirePod>),
    Other(Value),
}

pub(super) enum Piece {
    Present(Item),
    Gone(Item),
    Position { version: String, next_page: String },
}

pub(super) type Sink<'a> = dyn FnMut(Piece) + 'a;

pub(super) struct Decoder {
    /// Nothing for a kind that has no slim record.
    kind: Option<Kind>,
    format: Format,
    pending: Vec<u8>,
}

enum Format {
    JsonList,
    JsonWatch,
    ProtobufList(protobuf::List),
    ProtobufWatch,
}

impl Decoder {
    pub fn list(kind: impl Into<Option<Kind>>, protobuf: bool) -> Self {
        let format = if protobuf {
            Format::ProtobufList(protobuf::List::default())
        } else {
            Format::JsonList
        };
        Self {
            kind: kind.into(),
            format,
            pending: Vec::new(),
        }
    }

    pub fn watch(kind: impl Into<Option<Kind>>, protobuf: bool) -> Self {
        let format = if protobuf {
            Format::ProtobufWatch
        } else {
            Format::JsonWatch
        };
        Self {
            kind: kind.into(),
            format,
            pending: Vec::new(),
        }
    }

    /// Takes the next chunk, or nothing at the end of a list.
    pub fn feed(&mut self, chunk: Option<&[u8]>, sink: &mut Sink<'_>) -> Result<(), Error> {
        self.pending.extend_from_slice(chunk.unwrap_or_default());
        if self.pending.len() > MAX_PENDING_BYTES {
            return Err(Error::TooLarge(format!("{} MiB", MAX_PENDING_BYTES >> 20)));
        }
        let used = match (&mut self.format, chunk) {
            (Format::JsonList, Some(_)) => 0,
            (Format::JsonList, None) => {
                json_list(self.kind, &self.pending, sink).map(|()| self.pending.len())?
            }
            (Format::JsonWatch, _) => json_events(self.kind, &self.pending, sink)?,
            (Format::ProtobufList(list), Some(_)) => list.read(&self.pending, sink)?,
            (Format::ProtobufList(list), None) => list.finish().map(|()| self.pending.len())?,
            (Format::ProtobufWatch, _) => protobuf::read_events(&self.pending, sink)?,
        };
        self.pending.drain(..used);
        Ok(())
    }
}

impl Item {
    fn from_json(kind: Option<Kind>, raw: &RawValue) -> Result<Self, Error> {
        match kind {
            Some(Kind::Pod) => serde_json::from_str(raw.get()).map(Self::Pod),
            _ => serde_json::from_str(raw.get()).map(Self::Other),
        }
        .map_err(malformed)
    }

    pub fn slim(&self, kind: Kind, pool: &mut Pool) -> Option<Object> {
        match self {
            Self::Pod(pod) => Some(Object::from_pod(pod, pool)),
            Self::Other(object) => Object::from_json(kind, object, pool),
        }
    }

    pub fn namespace(&self) -> &str {
        match self {
            Self::Pod(pod) => &pod.metadata.namespace,
            Self::Other(object) => object.text("/metadata/namespace"),
        }
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Pod(pod) => &pod.metadata.name,
            Self::Other(object) => object.text("/metadata/name"),
        }
    }

    /// Passes on a watch event of this type about this object.
    pub fn report(self, event: &str, sink: &mut Sink<'_>) {
        let version = match &self {
            Self::Pod(pod) => pod.metadata.resource_version.clone(),
            Self::Other(object) => object.text("/metadata/resourceVersion").to_owned(),
        };
        match event {
            "ADDED" | "MODIFIED" => sink(Piece::Present(self)),
            "DELETED" => sink(Piece::Gone(self)),
            _ => {}
        }
        sink(Piece::Position {
            version,
            next_page: String::new(),
        });
    }
}

pub(super) fn malformed(error: impl ToString) -> Error {
    Error::Malformed(quote(&error.to_string()))
}

fn json_list(kind: Option<Kind>, bytes: &[u8], sink: &mut Sink<'_>) -> Result<(), Error> {
    #[derive(Deserialize)]
    struct Page<'a> {
        #[serde(default)]
        metadata: Value,
        /// Naming the function makes the field required: null is an empty list, but absence is no list.
        #[serde(borrow, deserialize_with = "Option::deserialize")]
        items: Option<Vec<&'a RawValue>>,
    }
    let page: Page<'_> = serde_json::from_slice(bytes).map_err(malformed)?;
    for raw in page.items.unwrap_or_default() {
        sink(Piece::Present(Item::from_json(kind, raw)?));
    }
    sink(Piece::Position {
        version: page.metadata.text("/resourceVersion").to_owned(),
        next_page: page.metadata.text("/continue").to_owned(),
    });
    Ok(())
}

/// Reads the whole lines, and says how many bytes they took.
fn json_events(kind: Option<Kind>, bytes: &[u8], sink: &mut Sink<'_>) -> Result<usize, Error> {
    #[derive(Deserialize)]
    struct Event<'a> {
        r#type: &'a str,
        #[serde(borrow)]
        object: &'a RawValue,
    }
    let whole = memchr::memrchr(b'\n', bytes).map_or(0, |end| end + 1);
    for event in serde_json::Deserializer::from_slice(&bytes[..whole]).into_iter::<Event<'_>>() {
        let event = event.map_err(malformed)?;
        if event.r#type == "ERROR" {
            let status: Value = serde_json::from_str(event.object.get()).map_err(malformed)?;
            let code = status.int("/code").and_then(|code| code.try_into().ok());
            return Err(Error::from_answer(
                code.unwrap_or(500),
                event.object.get().as_bytes(),
            ));
        }
        Item::from_json(kind, event.object)?.report(event.r#type, sink);
    }
    Ok(whole)
}
