//! The JSON Patch operations that actions are written in.

use serde_json::Value;

use crate::text::Json;

/// Applies the operations in order, or names the first that does not fit.
pub(super) fn apply(object: &mut Value, operations: &[Value]) -> Result<(), String> {
    operations.iter().try_for_each(|operation| {
        apply_one(object, operation).ok_or_else(|| {
            format!(
                "cannot {} {}",
                operation.text("/op"),
                operation.text("/path")
            )
        })
    })
}

fn apply_one(object: &mut Value, operation: &Value) -> Option<()> {
    let (path, value) = (operation.text("/path"), operation.at("/value").clone());
    let (parent, last) = path.rsplit_once('/')?;
    let key = last.replace("~1", "/").replace("~0", "~");
    match (operation.text("/op"), object.pointer_mut(parent)?) {
        ("test", _) => (*object.pointer(path)? == value).then_some(())?,
        ("replace", _) => *object.pointer_mut(path)? = value,
        ("add", Value::Object(fields)) => drop(fields.insert(key, value)),
        ("remove", Value::Object(fields)) => drop(fields.remove(&key)?),
        ("add", Value::Array(items)) if key == "-" => items.push(value),
        ("add", Value::Array(items)) => items.insert(
            key.parse().ok().filter(|index| *index <= items.len())?,
            value,
        ),
        ("remove", Value::Array(items)) => {
            drop(items.remove(key.parse().ok().filter(|index| *index < items.len())?))
        }
        _ => return None,
    }
    Some(())
}
