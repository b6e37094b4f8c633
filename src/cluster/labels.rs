//! Label selectors, evaluated on our side.

use std::sync::Arc;

/// One term of a selector.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Requirement {
    pub key: Arc<str>,
    /// Without values, the key need only be there.
    pub values: Option<Vec<Arc<str>>>,
    pub negated: bool,
}

impl Requirement {
    pub fn holds_for(&self, value: Option<&str>) -> bool {
        let listed = |value| {
            self.values
                .as_ref()
                .is_none_or(|values| values.iter().any(|listed| &**listed == value))
        };
        value.is_some_and(listed) != self.negated
    }
}
