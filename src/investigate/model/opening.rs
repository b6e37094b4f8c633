//! The steps that any model would spend its first calls on, taken for it at no cost to its budget.

use futures::future::join_all;

use crate::diagnose::Notebook;
use crate::incident::Target;
use crate::tools::{GetChanges, GetGraph, GetLogs, SearchLogs};

const MOST_NAMED: usize = 3;

/// The graph, the recent changes and the neighbours' errors, and then whatever the operator's question names.
pub(super) async fn take(notebook: &Notebook, target: &Target, question: Option<&str>) {
    let namespace = &target.namespace;
    if namespace.is_empty() {
        return;
    }
    let search = |filter| {
        notebook.ask(SearchLogs {
            namespace: namespace.clone(),
            filter,
        })
    };
    let (graph, ..) = tokio::join!(
        notebook.ask(GetGraph::in_namespace(namespace)),
        notebook.ask(GetChanges {
            namespace: namespace.clone(),
            ..GetChanges::default()
        }),
        search(None),
    );
    let question = question.unwrap_or_default();
    let workloads = graph.value().into_iter().flat_map(|it| it.workloads());
    let named =
        workloads.filter(|it| words(question).any(|word| word.eq_ignore_ascii_case(&it.name)));
    let logs = named.take(MOST_NAMED).map(|workload| {
        notebook.ask(GetLogs {
            workload: Some(workload.to_string()),
            ..GetLogs::new(&workload.namespace, "")
        })
    });
    let logs: Vec<_> = logs.collect();
    let searches = sought(question).map(|filter| search(Some(filter)));
    tokio::join!(join_all(logs), join_all(searches));
}

fn words(question: &str) -> impl Iterator<Item = &str> {
    question.split(|c: char| !c.is_alphanumeric() && !"-_".contains(c))
}

/// What a log would show word for word: a phrase in quotes, or a code such as `503` or `ECONNRESET`.
fn sought(question: &str) -> Option<String> {
    let quoted = question.split(['"', '`']).skip(1).step_by(2);
    let is_code = |word: &&str| word.len() >= 3 && !word.chars().any(char::is_lowercase);
    let found = quoted.chain(words(question).filter(is_code));
    let found: Vec<_> = found
        .filter(|it| !it.trim().is_empty())
        .take(MOST_NAMED)
        .collect();
    (!found.is_empty()).then(|| crate::wording::clip(&found.join("|"), 200))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_quotes_and_codes_are_searched_for() {
        let sought = super::sought("Why do I see \"no such key\" and 503 at 3?");
        assert_eq!(sought.as_deref(), Some("no such key|503"));
        assert_eq!(super::sought("Why is checkout slow?"), None);
    }
}
