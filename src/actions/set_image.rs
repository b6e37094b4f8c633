//! Sets a container's image.

use super::common::state::{containers, template_of};
use super::prelude::*;

pub const SPEC: ActionSpec = ActionSpec {
    does: "set a container's image",
    kinds: TEMPLATED,
    undo: Some("restore the recorded image"),
    tier: Tier::Medium,
    class: Class::Release,
};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SetImage {
    pub container: String,
    pub image: String,
}

impl Act for SetImage {
    /// The latest other image that the container has had.
    fn suggest(state: &TargetState) -> Option<Form> {
        let container = state.likely_container()?;
        let today = container.image?;
        let revisions = state.revisions.iter().flatten().rev();
        let earlier = (revisions.flat_map(|revision| containers(&revision.template)))
            .filter(|it| it.name == container.name)
            .find_map(|it| it.image.filter(|image| *image != today));
        let image = earlier.as_ref().unwrap_or(&today);
        Some(Form::new(
            json!({"container": container.name, "image": image}),
            format!("image={today}"),
        ))
    }

    fn write(&self, state: &TargetState) -> Result<Write, String> {
        let path = format!("{}/image", state.container_path(&self.container)?);
        state.set([(path, Some(self.image.as_str().into()))])
    }

    fn unknown_image(&self, state: &TargetState) -> Option<String> {
        let templates = state
            .revisions
            .iter()
            .flatten()
            .map(|revision| &revision.template);
        let mut known = templates
            .chain([template_of(&state.object)])
            .flat_map(containers);
        (!known.any(|it| it.image.as_ref() == Some(&self.image))).then(|| self.image.clone())
    }

    fn command(&self, kubectl: &Kubectl) -> String {
        kubectl.run(&[
            "set",
            "image",
            &kubectl.object(),
            &format!("{}={}", self.container, self.image),
        ])
    }

    fn expected(&self, target: &Target, steady: &str) -> String {
        expected_of_change(target, steady)
    }

    fn check(&self, sight: &Sight) -> Look {
        sight.changed_object()
    }
}
