//! Sets fields from the closed list in `editable`.

use super::arguments::{quoted, word};
use super::editable::{self, Segment};
use super::prelude::*;
use super::{Change, Shape, parse_line};
use crate::k8s::{self, fields};
use crate::wording;

pub const SPEC: ActionSpec = ActionSpec {
    does: "set listed fields, such as a selector, a port, an env value or a ConfigMap key",
    kinds: editable::KINDS,
    undo: Some("restore the recorded values"),
    tier: Tier::Medium,
    class: Class::Edit,
};

const MAX_EDITS: usize = 20;
const USUAL: [&str; 5] = [
    "spec.ports[0].targetPort",
    "spec.rules[0].http.paths[0].backend.service.name",
    "spec.rules[0].backendRefs[0].name",
    "spec.maxReplicas",
    "spec.resources.requests.storage",
];

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EditFields {
    pub edits: Vec<Edit>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Edit {
    /// Such as spec.ports[http].targetPort. A list item is named, or counted from 0.
    pub path: String,
    /// `null` removes the field.
    #[schemars(with = "String")]
    pub value: Value,
}

impl Change {
    /// An `edit_fields`. It is `None` if a path is not listed for the kind, or a value is masked or of the wrong type.
    pub fn edit<P: AsRef<str>, V: Into<Value>>(
        kind: &str,
        edits: impl IntoIterator<Item = (P, V)>,
    ) -> Option<Self> {
        let read =
            |(path, value): (P, V)| Edit::read(Some(kind), path.as_ref(), &value.into()).ok();
        let edits = edits.into_iter().map(read).collect::<Option<_>>()?;
        Some(Self::EditFields(EditFields { edits })).filter(|it| it.act().validate().is_ok())
    }
}

impl Edit {
    fn read(kind: Option<&str>, path: &str, value: &Value) -> Result<Self, String> {
        let (path, shown) = (path.trim(), quoted(path));
        let field = editable::field(kind, path).ok_or_else(|| {
            let kinds = [
                "Deployment",
                "Service",
                "Ingress",
                "HTTPRoute",
                "ConfigMap",
                "HorizontalPodAutoscaler",
                "PersistentVolumeClaim",
            ];
            let kinds = kinds.into_iter().filter(|_| kind.is_none()).chain(kind);
            let lists: Vec<_> = kinds
                .map(|kind| format!("{kind} has {}", editable::listed(kind)))
                .collect();
            format!(
                "a path from its list, which `{shown}` is not. {}",
                lists.join(". ")
            )
        })?;
        if word(value).contains(text::MASK) {
            return Err(format!(
                "the real value of `{shown}`: a masked one is never written"
            ));
        }
        let value = field.holds.read(value);
        Ok(Self {
            path: path.to_owned(),
            value: value.map_err(|wanted| format!("`{shown}` as {wanted}"))?,
        })
    }

    /// The value, cleaned beside the name that may show it to be a secret.
    fn shown(&self) -> Value {
        let segments = editable::field(None, &self.path).map_or(Vec::new(), |it| it.segments);
        let name = match segments.as_slice() {
            [.., Segment::Item(name), Segment::Key(key)] if key == "value" => name.as_str(),
            [Segment::Key(data), Segment::Key(name)] if data == "data" => name.as_str(),
            _ => "",
        };
        let mut variable = json!({"name": name, "value": self.value});
        k8s::clean_object(&mut variable);
        json!({"path": self.path, "value": variable["value"]})
    }
}

/// The paths and values in a list of `{path, value}`, a map, `path=value` words, or JSON of those.
fn pairs(edits: &Value) -> Result<Vec<(String, Value)>, String> {
    match edits {
        Value::Null => Ok(Vec::new()),
        Value::String(text) => match serde_json::from_str(text) {
            Ok(json @ (Value::Array(_) | Value::Object(_))) => pairs(&json),
            _ => match text.split_once('=') {
                Some((path, value))
                    if parse_line(text).is_err() || text.matches('=').count() == 1 =>
                {
                    Ok(vec![(path.into(), value.into())])
                }
                _ => pairs(&parse_line(text)?),
            },
        },
        Value::Object(one) if one.contains_key("path") => match one.get("value") {
            Some(value) => Ok(vec![(edits.text("/path").to_owned(), value.clone())]),
            None => Err(format!("a value for `{}`", quoted(edits.text("/path")))),
        },
        Value::Object(map) => Ok(map.clone().into_iter().collect()),
        Value::Array(items) => Ok(items
            .iter()
            .map(pairs)
            .collect::<Result<Vec<_>, _>>()?
            .concat()),
        _ => Err(format!("`edits` as {}", Shape::Edits.example())),
    }
}

impl Act for EditFields {
    /// A path may be given as an argument of its own.
    fn gather(mut given: Arguments) -> Result<Arguments, String> {
        let listed = pairs(&given.remove("edits").unwrap_or_default())?;
        // A model may fill in every argument of every action, with nulls.
        given.retain(|name, value| name.contains('.') || !(value.is_null() || value == ""));
        let read = |(path, value): (String, Value)| Edit::read(None, &path, &value);
        let edits: Vec<Edit> = listed
            .into_iter()
            .chain(given)
            .map(read)
            .collect::<Result<_, _>>()?;
        let some = (!edits.is_empty()).then(|| ("edits".to_owned(), json!(edits)));
        Ok(some.into_iter().collect())
    }

    fn validate(&self) -> Result<(), String> {
        let fits = (1..=MAX_EDITS).contains(&self.edits.len());
        fits.then_some(())
            .ok_or(format!("from 1 to {MAX_EDITS} edits"))
    }

    fn masked(&self) -> Option<Arguments> {
        let edits = self.edits.iter().map(Edit::shown).collect();
        Some(Arguments::from_iter([("edits".to_owned(), edits)]))
    }

    /// The field that is most often wrong, with the value that it has today.
    fn suggest(state: &TargetState) -> Option<Form> {
        let container = state.likely_container();
        let variable = container.as_ref().map(|container| {
            let first = k8s::items(&container.env)
                .iter()
                .find(|it| it.value.is_some());
            let template = fields::label(k8s::template_pointer(&state.target.kind));
            format!(
                "{template}.spec.containers[{}].env[{}].value",
                container.name,
                first.map_or("NAME", |it| &it.name)
            )
        });
        let key = state.object["data"]
            .as_object()
            .and_then(|data| Some(format!("data.{}", data.keys().next()?)));
        let usual = USUAL.into_iter().map(str::to_owned);
        let (path, field) = (variable.into_iter().chain(key).chain(usual)).find_map(|path| {
            Some((
                path.clone(),
                editable::field(Some(&state.target.kind), &path)?,
            ))
        })?;
        let value = fields::get(&state.object, &field.pointer())
            .cloned()
            .unwrap_or("".into());
        let edit = Edit { path, value }.shown();
        let today = wording::clip(&word(&edit["value"]), 80);
        Some(Form::new(json!({"edits": [edit]}), today))
    }

    fn write(&self, state: &TargetState) -> Result<Write, String> {
        let mut wanted = state.object.clone();
        for Edit { path, value } in &self.edits {
            let kind = Some(state.target.kind.as_str());
            // The path and the value were read before the target's kind was known.
            let edit = Edit::read(kind, path, value)
                .map_err(|what| format!("edit_fields needs {what}"))?;
            let field = editable::field(kind, path).ok_or("the path is not listed")?;
            field.set(
                &mut wanted,
                Some(edit.value).filter(|value| !value.is_null()),
            )?;
        }
        let size = |claim: &Value| k8s::quantity(claim.text("/spec/resources/requests/storage"));
        if size(&wanted) < size(&state.object) {
            return Err("a claim can only grow".into());
        }
        state.patch_to(&wanted)
    }

    fn new_text(&self) -> Vec<String> {
        self.edits.iter().map(|edit| word(&edit.value)).collect()
    }

    fn risks(&self, state: &TargetState) -> Vec<PreviewRisk> {
        let risk = PreviewRisk::new(
            Tier::Medium,
            "A volume that has grown cannot shrink, so the server may refuse the undo.",
            "Grow it by no more than is needed.",
        );
        (state.target.kind == "PersistentVolumeClaim")
            .then_some(risk)
            .into_iter()
            .collect()
    }

    fn expected(&self, target: &Target, steady: &str) -> String {
        expected_of_change(target, steady)
    }

    fn check(&self, sight: &Sight) -> Look {
        let [wanted, has] = [
            "/spec/resources/requests/storage",
            "/status/capacity/storage",
        ]
        .map(|it| sight.object.text(it));
        if k8s::quantity(has) < k8s::quantity(wanted) {
            return Look::Waiting(format!("the volume has not yet grown to {wanted}"));
        }
        sight.changed_object()
    }
}
