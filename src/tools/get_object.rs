//! Any one object but a Secret, field by field.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::render::{self, object};
use super::{Cited, Failure, Page, Sources, Tool, parse};
use crate::k8s::Target;
use crate::wording;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct GetObject {
    pub kind: String,
    pub name: String,
    #[serde(default)]
    pub namespace: String,
}

impl GetObject {
    pub fn new(kind: &str, namespace: &str, name: &str) -> Self {
        Self {
            kind: kind.to_owned(),
            name: name.to_owned(),
            namespace: namespace.to_owned(),
        }
    }

    pub fn of(target: &Target) -> Self {
        Self::new(&target.api_kind(), &target.namespace, &target.name)
    }
}

impl Tool for GetObject {
    type Output = Value;

    const NAME: &str = "get_object";
    const DESCRIPTION: &str = "Any object but a Secret, field by field.";

    async fn run(&self, sources: &Sources, page: &mut Page) -> Result<Value, Failure> {
        let object = sources
            .named(&self.kind, &self.namespace, &self.name)
            .await?;
        let fields = object::describe(page, &object, &parse(&object["metadata"])?);
        page.headline(wording::count(fields, "field"));
        Ok(object)
    }

    fn supply(object: &Value, cited: &Cited) -> Option<String> {
        render::supply(object, cited)
    }
}
