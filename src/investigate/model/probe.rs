//! A tool round trip that holds no cluster data, to test the set-up.

use serde_json::json;

use crate::llm::{Client, Event, Message, Request, Tool, ToolResult};

const TOOL: &str = "get_status";

pub(super) async fn round_trip(client: &Client) -> Result<String, String> {
    let schema = json!({"type": "object", "properties": {"service": {"type": "string"}}, "required": ["service"]});
    let mut request = Request {
        system: "You test a connection. Use the tool, then report its result in a few words."
            .into(),
        messages: vec![Message::User(format!(
            "Call {TOOL} for the service named demo."
        ))],
        tools: vec![Tool {
            name: TOOL.into(),
            description: "Get a service's status.".into(),
            schema,
        }],
        ..Request::default()
    };
    let mut report = format!(
        "{} at {} called a tool and took its result",
        client.model(),
        client.server()
    );
    let mut note = |event| {
        if let Event::Notice(notice) = event {
            report = format!("{report}; {notice}");
        }
    };

    let reply = client
        .complete(&request, &mut note)
        .await
        .map_err(|error| error.to_string())?;
    match reply.calls.first().map(|call| &call.arguments) {
        Some(Ok(_)) => {}
        Some(Err(fault)) => return Err(format!("the model called a tool, but {fault}")),
        None => {
            return Err(
                "the model answered, but called no tool. Choose one that can, and start \
                        llama.cpp with --jinja or vLLM with --enable-auto-tool-choice"
                    .into(),
            );
        }
    }
    let results = reply.calls.iter().map(|call| ToolResult {
        call_id: call.id.clone(),
        text: "demo is healthy".into(),
        failed: false,
    });
    let results = Message::Results(results.collect());
    request
        .messages
        .extend([Message::Assistant(reply), results]);
    let second = client.complete(&request, &mut note).await;
    second.map_err(|error| {
        format!("the model called a tool, but its result was not taken: {error}")
    })?;
    Ok(report)
}
