//! A controller: what it wants, what it has, and its pod template.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::render::{self, workload};
use super::{Cited, Failure, Page, Sources, Tool};
use crate::k8s::{Target, Workload};

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct GetWorkload {
    pub namespace: String,
    /// Kind/name
    pub workload: String,
}

impl GetWorkload {
    pub fn of(workload: &Target) -> Self {
        Self {
            namespace: workload.namespace.clone(),
            workload: super::sources::spelled(workload),
        }
    }
}

impl Tool for GetWorkload {
    type Output = Workload;

    const NAME: &str = "get_workload";
    const DESCRIPTION: &str = "A controller: replicas, conditions and pod template.";

    async fn run(&self, sources: &Sources, page: &mut Page) -> Result<Workload, Failure> {
        let target = sources.target(&self.workload, &self.namespace)?;
        let workload = Workload::new(sources.object(&target).await?);
        workload::describe(page, &workload);
        let progress = workload::progress(page, &workload);
        page.headline(progress.split(", ").next().unwrap_or_default());
        Ok(workload)
    }

    fn supply(workload: &Workload, cited: &Cited) -> Option<String> {
        render::supply(&workload.json, cited)
    }
}
