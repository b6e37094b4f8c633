//! Each protocol's streams, and each known deviation, from bytes to a reply and back to a request.

use std::time::Duration;

use bytes::Bytes;
use futures::{StreamExt, stream};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::quirks::Quirks;
use super::stream::read_reply;
use super::*;
use crate::config::{Llm, Provider};

const LLAMA_CALL: &str = include_str!("../../tests/fixtures/streams/complete-tool-call.sse");
const LLAMA_CUT: &str = include_str!("../../tests/fixtures/streams/cut-mid-arguments.sse");

type Outcome = (Vec<Event>, Result<Reply, Error>);

fn settings(provider: Provider) -> Llm {
    Llm {
        provider: Some(provider),
        model: Some("m".into()),
        ..Llm::default()
    }
}

pub(super) fn request() -> Request {
    let tool = Tool {
        name: "get_logs".into(),
        description: "Logs".into(),
        schema: json!({"type": "object", "properties": {"pod": {"type": "string"}}}),
    };
    Request {
        system: "Be brief".into(),
        messages: vec![Message::User("Why?".into())],
        tools: vec![tool],
        ..Request::default()
    }
}

fn read_body(provider: Provider, body: impl futures::Stream<Item = Bytes> + Send) -> Outcome {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .start_paused(true)
        .build()
        .unwrap();
    let mut events = Vec::new();
    let reply = runtime.block_on(read_reply(
        body.map(Ok),
        "text/event-stream",
        &request(),
        &settings(provider),
        &Quirks::expected_of(&settings(provider)),
        &mut |event| events.push(event),
    ));
    (events, reply)
}

fn read(provider: Provider, body: &str) -> Result<Reply, Error> {
    read_body(provider, stream::iter([Bytes::from(body.to_owned())])).1
}

pub(super) fn sse(events: &[Value]) -> String {
    events
        .iter()
        .map(|event| format!("data: {event}\n\n"))
        .collect()
}

pub(super) fn chat_stream(deltas: &[Value]) -> String {
    let chunks: Vec<_> = deltas
        .iter()
        .map(|delta| json!({"choices": [{"delta": delta}]}))
        .collect();
    sse(&chunks) + &sse(&[json!({"choices": [{"delta": {}, "finish_reason": "stop"}]})])
}

fn calls_of(fragments: &[Value]) -> Vec<(String, Value)> {
    let deltas: Vec<_> = fragments
        .iter()
        .map(|call| json!({"tool_calls": [call]}))
        .collect();
    let reply = read(Provider::Chat, &chat_stream(&deltas)).unwrap();
    reply
        .calls
        .into_iter()
        .map(|call| (call.name, call.arguments.unwrap()))
        .collect()
}

/// The next request's body, after `reply` and a result for each of its calls.
fn next_body(provider: Provider, reply: Reply) -> Value {
    let results = reply.calls.iter().map(|call| ToolResult {
        call_id: call.id.clone(),
        text: "ok".into(),
        failed: false,
    });
    let results = Message::Results(results.collect());
    let mut request = request();
    request.messages.extend([
        Message::Assistant(reply),
        results,
        Message::User("Go on".into()),
    ]);
    let settings = settings(provider);
    client::body(&request, &settings, &Quirks::expected_of(&settings))
}

pub(super) fn anthropic_stream() -> String {
    let start = |index, block| json!({"type": "content_block_start", "index": index, "content_block": block});
    let delta =
        |index, delta| json!({"type": "content_block_delta", "index": index, "delta": delta});
    sse(&[
        json!({"type": "message_start", "message": {"usage": {"input_tokens": 5, "cache_read_input_tokens": 90, "cache_creation_input_tokens": 5}}}),
        start(0, json!({"type": "thinking", "thinking": ""})),
        delta(
            0,
            json!({"type": "thinking_delta", "thinking": "Hm, 日本語"}),
        ),
        json!({"type": "ping"}),
        delta(0, json!({"type": "signature_delta", "signature": "sig"})),
        start(1, json!({"type": "text", "text": ""})),
        delta(1, json!({"type": "text_delta", "text": "Looking 👀"})),
        json!({"type": "an_event_from_the_future"}),
        start(
            2,
            json!({"type": "tool_use", "id": "t1", "name": "get_logs", "input": {}}),
        ),
        delta(
            2,
            json!({"type": "input_json_delta", "partial_json": "{\"pod\":"}),
        ),
        delta(
            2,
            json!({"type": "input_json_delta", "partial_json": "\"é\"}"}),
        ),
        json!({"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": 7}}),
        json!({"type": "message_stop"}),
    ])
}

fn responses_stream() -> String {
    let call = |arguments| json!({"type": "function_call", "id": "fc_1", "call_id": "c1", "name": "get_logs", "arguments": arguments});
    let reasoning =
        json!({"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"});
    sse(&[
        json!({"type": "response.created", "response": {"error": null}}),
        json!({"type": "response.output_item.done", "output_index": 0, "item": reasoning}),
        json!({"type": "response.output_item.added", "output_index": 1, "item": call("")}),
        json!({"type": "response.function_call_arguments.delta", "output_index": 1, "delta": "{\"pod\":\"é\"}"}),
        json!({"type": "response.output_item.done", "output_index": 1, "item": call("{\"pod\":\"é\"}")}),
        json!({"type": "response.completed", "response": {"usage": {"input_tokens": 9, "output_tokens": 4}}}),
    ])
}

proptest! {
    #![proptest_config(Config { cases: 96, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_split_of_the_bytes_gives_the_same_events(
        sample in 0..5usize,
        line_end in prop::sample::select(vec!["\n", "\r\n", "\r"]),
        sizes in prop::collection::vec(1..90usize, 1..30),
    ) {
        let (provider, body) = match sample {
            0 => (Provider::Chat, LLAMA_CALL.to_owned()),
            1 => (Provider::Chat, LLAMA_CUT.to_owned()),
            2 => (Provider::Chat, format!("\u{feff}: keep-alive\n\n{}", chat_stream(&[json!({"content": "日本"})]))),
            3 => (Provider::Anthropic, anthropic_stream()),
            _ => (Provider::Responses, responses_stream()),
        };
        let expected = read_body(provider, stream::iter([Bytes::from(body.clone())]));
        prop_assert!(expected.1.is_ok() && !expected.0.is_empty());
        let mut rest = Bytes::from(body.replace('\n', line_end));
        let pieces = sizes.into_iter().cycle().map_while(move |size| (!rest.is_empty()).then(|| rest.split_to(size.min(rest.len()))));
        prop_assert_eq!(read_body(provider, stream::iter(pieces)), expected);
    }
}

#[test]
fn a_stream_cut_anywhere_before_its_finish_gives_no_reply() {
    let call =
        json!({"tool_calls": [{"id": "a", "function": {"name": "get_logs", "arguments": "{}"}}]});
    for (provider, body, finish) in [
        (Provider::Chat, chat_stream(&[call]), "finish_reason"),
        (Provider::Anthropic, anthropic_stream(), "stop_reason"),
        (
            Provider::Responses,
            responses_stream(),
            "response.completed",
        ),
    ] {
        for end in body.find("\n\n").unwrap()..body.find(finish).unwrap() {
            let piece = Bytes::copy_from_slice(&body.as_bytes()[..end]);
            assert_eq!(
                read_body(provider, stream::iter([piece])).1,
                Err(Error::Cut),
                "{provider} at {end}"
            );
        }
    }
}

#[test]
fn llama_cpp_streams_give_a_call_or_refuse_a_cut_one() {
    let reply = read(Provider::Chat, LLAMA_CALL).unwrap();
    assert!(reply.text.starts_with("You can call this tool") && reply.calls[0].arguments.is_ok());
    assert_eq!(
        (reply.calls.len(), reply.usage.input, reply.usage.output),
        (1, 119, 110)
    );

    let cut = read(Provider::Chat, LLAMA_CUT).unwrap();
    assert!(
        cut.calls[0]
            .arguments
            .as_ref()
            .unwrap_err()
            .contains("cut off")
    );
    assert_eq!(
        next_body(Provider::Chat, cut)["messages"][2]["tool_calls"][0]["function"]["arguments"],
        "{}"
    );
}

#[test]
fn fragments_become_the_same_two_calls_however_a_server_labels_them() {
    let part = |mut labels: Value, name: &str, arguments: Value| {
        labels["function"] = json!({"name": name, "arguments": arguments});
        labels
    };
    let whole = |first: Value, second: Value| {
        vec![
            part(first, "a", json!({"n": 1})),
            part(second, "b", json!("")),
        ]
    };
    for fragments in [
        whole(
            json!({"id": "x", "index": 0}),
            json!({"id": "y", "index": 0}),
        ),
        whole(json!({"id": "x"}), json!({"id": "y"})),
        whole(json!({"id": ""}), json!({"id": null})),
        whole(json!({"index": 0}), json!({"index": 0})),
        vec![
            part(json!({"id": "x", "index": 0}), "a", json!("{\"n\"")),
            part(json!({"id": "y", "index": 1}), "b", json!(null)),
            part(json!({"index": 0}), "", json!(":1}")),
        ],
        vec![
            part(json!({}), "a", json!("{\"n\"")),
            part(json!({}), "", json!(":1}")),
            part(json!({}), "b", json!("{}")),
        ],
    ] {
        assert_eq!(
            calls_of(&fragments),
            [("a".into(), json!({"n": 1})), ("b".into(), json!({}))],
            "{fragments:?}"
        );
    }
}

#[test]
fn a_call_printed_as_text_is_taken_only_for_a_known_tool() {
    let text =
        r#"<tool_call>{"name": "get_logs", "arguments": {"pod": "p"}}</tool_call> {"name": "web"}"#;
    let reply = read(
        Provider::Chat,
        &chat_stream(&[json!({"role": "", "content": text})]),
    )
    .unwrap();
    assert_eq!(reply.calls.len(), 1);
    assert_eq!(
        (reply.calls[0].id.len(), &reply.calls[0].arguments),
        (9, &Ok(json!({"pod": "p"})))
    );
}

#[test]
fn signatures_and_reasoning_go_back_as_they_came() {
    let signed = json!({"google": {"thought_signature": "s"}});
    let stream = chat_stream(&[
        json!({"reasoning_content": "one ", "reasoning_details": [{"n": 1}]}),
        json!({"reasoning_content": "two", "reasoning_details": [{"n": 2}]}),
        json!({"tool_calls": [{"function": {"name": "get_logs"}, "extra_content": signed}]}),
    ]);
    let body = next_body(Provider::Chat, read(Provider::Chat, &stream).unwrap());
    let turn = &body["messages"][2];
    assert_eq!(turn["reasoning_content"], "one two");
    assert_eq!(turn["reasoning_details"], json!([{"n": 1}, {"n": 2}]));
    assert_eq!(turn["tool_calls"][0]["extra_content"], signed);
    assert_eq!(
        turn["tool_calls"][0]["id"],
        body["messages"][3]["tool_call_id"]
    );
    assert!(body.get("temperature").is_none() && body.get("tool_choice").is_none());
}

#[test]
fn azure_filter_chunks_are_read_past() {
    let stream = sse(&[json!({"choices": [], "prompt_filter_results": []})])
        + &chat_stream(&[json!({"content": "hi"})])
        + &sse(&[
            json!({"choices": [{"content_filter_results": {}}]}),
            json!({"choices": [], "usage": {"prompt_tokens": 3, "completion_tokens": 2}}),
        ]);
    let reply = read(Provider::Chat, &stream).unwrap();
    assert_eq!((reply.text.as_str(), reply.usage.total()), ("hi", 5));
}

#[test]
fn anthropic_blocks_are_replayed_in_order_and_cached() {
    let reply = read(Provider::Anthropic, &anthropic_stream()).unwrap();
    assert_eq!(
        reply.usage,
        Usage {
            input: 100,
            cache_read: 90,
            cache_written: 5,
            output: 7
        }
    );
    let body = next_body(Provider::Anthropic, reply);
    let cached = json!({"type": "ephemeral"});
    assert_eq!(body["system"][0]["cache_control"], cached);
    assert_eq!(
        body["messages"][1]["content"],
        json!([
            {"type": "thinking", "thinking": "Hm, 日本語", "signature": "sig"},
            {"type": "text", "text": "Looking 👀"},
            {"type": "tool_use", "id": "t1", "name": "get_logs", "input": {"pod": "é"}},
        ])
    );
    assert_eq!(
        body["messages"][2]["content"],
        json!([
            {"type": "tool_result", "tool_use_id": "t1", "content": "ok", "is_error": false},
            {"type": "text", "text": "Go on", "cache_control": cached},
        ])
    );
}

#[test]
fn responses_carries_encrypted_reasoning_and_stores_nothing() {
    let body = next_body(
        Provider::Responses,
        read(Provider::Responses, &responses_stream()).unwrap(),
    );
    assert_eq!(body["store"], false);
    assert_eq!(body["input"][1]["encrypted_content"], "sealed");
    assert_eq!(
        body["input"][2],
        json!({"type": "function_call", "call_id": "c1", "name": "get_logs", "arguments": "{\"pod\":\"é\"}"})
    );
    assert_eq!(
        body["input"][3],
        json!({"type": "function_call_output", "call_id": "c1", "output": "ok"})
    );
}

#[test]
fn nonsense_is_called_that() {
    for body in [
        "",
        "<html>Sign in</html>",
        "data: what\n\n",
        "{\"hello\": 1}",
        "data: 5\n\n",
        "data: [DONE]\n\n",
        &anthropic_stream(),
    ] {
        assert!(
            matches!(read(Provider::Chat, body), Err(Error::Nonsense(_))),
            "{body}"
        );
    }
}

#[test]
fn endless_and_silent_streams_are_stopped() {
    let chunk = Bytes::from(sse(&[
        json!({"choices": [{"delta": {"content": "a".repeat(4000)}}]}),
    ]));
    assert_eq!(
        read_body(Provider::Chat, stream::repeat(chunk.clone())).1,
        Err(Error::Endless)
    );
    let one_line = stream::repeat(Bytes::from("data".repeat(1 << 16)));
    assert_eq!(read_body(Provider::Chat, one_line).1, Err(Error::Endless));
    let silent = stream::iter([chunk]).chain(stream::pending());
    assert!(matches!(
        read_body(Provider::Chat, silent).1,
        Err(Error::Stalled(_))
    ));
}

#[test]
fn keep_alive_comments_are_not_silence() {
    let pieces = [
        ": wait\n\n".to_owned(),
        ": wait\n\n".to_owned(),
        chat_stream(&[json!({"content": "hi"})]),
    ];
    let slow = stream::iter(pieces).then(|piece| async {
        tokio::time::sleep(Duration::from_secs(45)).await;
        Bytes::from(piece)
    });
    assert_eq!(read_body(Provider::Chat, slow).1.unwrap().text, "hi");
}
