//! Each provider's habits, through the client, from replies in the form that the provider documents.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use axum::http::{HeaderMap, StatusCode, Uri};
use base64::prelude::{BASE64_STANDARD, Engine};
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::retry::Advice;
use super::stream_tests::{anthropic_stream, chat_stream, request, sse};
use super::*;
use crate::config::Llm;

const EVENTS: &str = "text/event-stream";
const LINES: &str = "application/x-ndjson";

type Answer = (u16, &'static str, Vec<u8>);
/// The path, headers and body of each request.
type Asked = Arc<Mutex<Vec<(String, HeaderMap, Value)>>>;

async fn serve(config: &str, answers: Vec<Answer>) -> (Client, Asked) {
    let asked = Asked::default();
    let heard = asked.clone();
    let answer = async move |uri: Uri, headers: HeaderMap, body: axum::Json<Value>| {
        let mut heard = heard.lock();
        let (status, kind, bytes) = answers[heard.len()].clone();
        heard.push((uri.path().to_owned(), headers, body.0));
        (
            StatusCode::from_u16(status).unwrap(),
            [("content-type", kind)],
            bytes,
        )
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let settings = Llm {
        model: Some("m".into()),
        base_url: Some(format!("http://{}", listener.local_addr().unwrap())),
        // So that no test looks for a cloud's credentials.
        api_key: Some("key-of-the-test".to_owned().into()),
        ..toml::from_str(config).unwrap()
    };
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(answer)).into_future());
    (Client::new(&settings).unwrap(), asked)
}

fn json_answer(status: u16, body: Value) -> Answer {
    (
        status,
        "application/json; charset=utf-8",
        body.to_string().into(),
    )
}

fn refusal(message: &str) -> Answer {
    json_answer(
        400,
        json!({"error": {"message": message, "type": "invalid_request_error"}}),
    )
}

fn says(text: &str) -> Answer {
    (200, EVENTS, chat_stream(&[json!({"content": text})]).into())
}

fn ollama_calls(prompt_tokens: u64) -> Answer {
    let call = json!({"function": {"name": "get_logs", "arguments": {"pod": "p"}}});
    let lines = [
        json!({"message": {"content": "", "thinking": "Hm"}, "done": false}),
        json!({"message": {"content": "", "tool_calls": [call]}, "done": false}),
        json!({"message": {"content": ""}, "done": true, "done_reason": "stop", "prompt_eval_count": prompt_tokens, "eval_count": 9}),
    ];
    (
        200,
        LINES,
        lines.map(|line| format!("{line}\n")).concat().into(),
    )
}

fn ollama_imitating(prompt_tokens: u64) -> Answer {
    let choice = json!({"delta": {"content": "hi"}, "finish_reason": "stop"});
    let chunk = json!({"system_fingerprint": "fp_ollama", "choices": [choice], "usage": {"prompt_tokens": prompt_tokens}});
    (200, EVENTS, sse(&[chunk]).into())
}

async fn ask(client: &Client) -> Result<Reply, Error> {
    client.complete(&request(), drop).await
}

/// Asks again, with `reply` and the result of its call.
async fn go_on(client: &Client, reply: Reply) {
    let result = ToolResult {
        call_id: reply.calls[0].id.clone(),
        text: "ok".into(),
        failed: false,
    };
    let mut request = request();
    request
        .messages
        .extend([Message::Assistant(reply), Message::Results(vec![result])]);
    client.complete(&request, drop).await.unwrap();
}

#[tokio::test]
async fn ollama_is_recognised_and_told_its_window_in_its_own_protocol() {
    let answers = vec![ollama_imitating(40), ollama_calls(40), ollama_calls(60)];
    let (client, asked) = serve("context_window = 6000", answers).await;
    let reply = ask(&client).await.unwrap();
    assert_eq!(
        (&reply.calls[0].arguments, reply.usage.total()),
        (&Ok(json!({"pod": "p"})), 49)
    );
    go_on(&client, reply).await;
    let (path, _, body) = &asked.lock()[2];
    assert_eq!(path, "/api/chat");
    assert_eq!(
        (&body["options"]["num_ctx"], &body["truncate"]),
        (&json!(6000), &json!(false))
    );
    assert_eq!(body["messages"][2]["thinking"], "Hm");
    assert_eq!(body["messages"][3]["tool_name"], "get_logs");
}

#[tokio::test]
async fn an_answer_to_a_cut_prompt_is_never_used() {
    let (old, _) = serve("provider = 'ollama'", vec![ollama_calls(3)]).await;
    assert_eq!(ask(&old).await, Err(Error::PromptCut));
    let absent = json_answer(404, json!({"detail": "Not Found"}));
    let answers = vec![
        ollama_imitating(40),
        absent,
        ollama_imitating(40),
        ollama_imitating(3),
    ];
    let (proxied, _) = serve("", answers).await;
    assert_eq!(ask(&proxied).await.unwrap().text, "hi");
    assert_eq!(ask(&proxied).await, Err(Error::PromptCut));
    let full = json_answer(
        400,
        json!({"error": "the input length exceeds the context length"}),
    );
    let (new, _) = serve("provider = 'ollama'", vec![full]).await;
    assert!(matches!(ask(&new).await, Err(Error::Overflow { .. })));
}

#[tokio::test]
async fn openrouters_fragments_go_back_as_whole_blocks() {
    let detail = |kind: &str, index: u8, field: &str, value: &str| json!({"type": kind, "index": index, field: value});
    let text =
        |field, value| json!({"reasoning_details": [detail("reasoning.text", 0, field, value)]});
    let sealed = detail("reasoning.encrypted", 0, "data", "xyz");
    let deltas = [
        text("text", "Let "),
        text("text", "me see"),
        text("signature", "sig"),
        text("signature", ""),
        json!({"reasoning_details": [sealed], "tool_calls": [{"id": "a", "function": {"name": "get_logs"}}]}),
    ];
    let (client, asked) = serve(
        "",
        vec![(200, EVENTS, chat_stream(&deltas).into()), says("ok")],
    )
    .await;
    go_on(&client, ask(&client).await.unwrap()).await;
    let whole =
        json!({"type": "reasoning.text", "index": 0, "text": "Let me see", "signature": "sig"});
    assert_eq!(
        asked.lock()[1].2["messages"][2]["reasoning_details"],
        json!([whole, sealed])
    );
}

#[tokio::test]
async fn a_refusal_shows_its_real_cause() {
    let raw = json!({"code": 400, "message": "Provider returned error", "metadata": {"raw": "Invalid signature"}});
    let quota = json!({"message": "You exceeded your current quota", "type": "insufficient_quota"});
    let no_tools = refusal("Function tools with reasoning_effort are not supported");
    for (answers, cause) in [
        (
            vec![json_answer(400, json!({"error": raw}))],
            "Provider returned error: Invalid signature",
        ),
        (
            vec![json_answer(429, json!({"error": quota}))],
            "check its billing",
        ),
        (
            vec![no_tools.clone(), refusal("'none' is not supported")],
            "Function tools with",
        ),
        (
            vec![no_tools.clone(), no_tools],
            "--llm-provider openai-responses",
        ),
    ] {
        let expected = answers.len();
        let (client, asked) = serve("", answers).await;
        let error = ask(&client).await.unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
        assert_eq!(asked.lock().len(), expected, "{error}");
    }
}

#[tokio::test]
async fn a_refused_temperature_or_tool_choice_is_dropped() {
    let answers = vec![
        refusal("Unsupported value: 'temperature' does not support 0.2 with this model"),
        refusal("Thinking may not be enabled when tool use is forced"),
        says("ok"),
    ];
    let (client, asked) = serve("temperature = 0.2", answers).await;
    let forced = Request {
        must_call: Some("get_logs"),
        ..request()
    };
    client.complete(&forced, drop).await.unwrap();
    let has = |(_, _, body): &(_, _, Value)| {
        ["temperature", "tool_choice"].map(|key| body.get(key).is_some())
    };
    let sent: Vec<_> = asked.lock().iter().map(has).collect();
    assert_eq!(sent, [[true, true], [false, true], [false, false]]);
}

#[tokio::test]
async fn geminis_thinking_is_charged_and_a_whole_reply_is_read() {
    let usage = json!({"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 910});
    let whole = json!({"choices": [{"message": {"content": "né"}, "finish_reason": "stop"}], "usage": usage});
    let (client, _) = serve("", vec![json_answer(200, whole)]).await;
    let reply = ask(&client).await.unwrap();
    assert_eq!((reply.text.as_str(), reply.usage.output), ("né", 810));
}

#[test]
fn a_delay_in_the_body_is_obeyed() {
    let limited = Error::Refused {
        status: 429,
        message: String::new(),
    };
    for (body, millis) in [
        (
            r#"[{"error": {"details": [{"retryDelay": "34s"}]}}]"#,
            34_000,
        ),
        ("Please try again in 1.5s. Visit", 1500),
        ("Please try again in 20ms.", 20),
        ("Please try again in 1m2s.", 62_000),
        ("Please retry after 9 seconds.", 9000),
    ] {
        let wait = Advice::default().or_from_body(body).wait_after(&limited, 0);
        assert_eq!(wait, Some(Duration::from_millis(millis)), "{body}");
    }
}

#[tokio::test]
async fn qwens_tags_are_a_call() {
    let text = "<tool_call>\n<function=get_logs>\n<parameter=pod>\n7\n</parameter>\n<parameter=tail>\n20\n</parameter>\n</function>\n</tool_call><function=rm></function>";
    let (client, _) = serve("", vec![says(text)]).await;
    let calls = ask(&client).await.unwrap().calls;
    let arguments: Vec<_> = calls.into_iter().map(|call| call.arguments).collect();
    assert_eq!(arguments, [Ok(json!({"pod": "7", "tail": 20}))]);
}

/// A frame of AWS's event stream, with one header of type string.
fn frame(header: &str, value: &str, payload: Value) -> Vec<u8> {
    let summed = |mut bytes: Vec<u8>| {
        let mut sum = flate2::Crc::new();
        sum.update(&bytes);
        bytes.extend(sum.sum().to_be_bytes());
        bytes
    };
    let payload = payload.to_string().into_bytes();
    let header = [
        &[header.len() as u8],
        header.as_bytes(),
        &[7, 0, value.len() as u8],
        value.as_bytes(),
    ]
    .concat();
    let lengths =
        [16 + header.len() + payload.len(), header.len()].map(|it| (it as u32).to_be_bytes());
    summed([summed(lengths.concat()), header, payload].concat())
}

#[tokio::test]
async fn bedrock_and_vertex_carry_anthropics_messages() {
    const FRAMES: &str = "application/vnd.amazon.eventstream";
    let stream = anthropic_stream();
    let events = stream
        .lines()
        .filter_map(|line| line.strip_prefix("data: "));
    let chunk = |event| {
        frame(
            ":event-type",
            "chunk",
            json!({"bytes": BASE64_STANDARD.encode(event)}),
        )
    };
    let too_long = frame(
        ":exception-type",
        "validationException",
        json!({"message": "Input is too long for requested model."}),
    );
    let answers = vec![
        (200, FRAMES, events.flat_map(chunk).collect()),
        (200, FRAMES, too_long),
    ];
    let (bedrock, asked) = serve("provider = 'bedrock'", answers).await;
    let reply = ask(&bedrock).await.unwrap();
    assert_eq!(reply.calls[0].arguments, Ok(json!({"pod": "é"})));
    assert!(matches!(ask(&bedrock).await, Err(Error::Overflow { .. })));
    let (_, headers, body) = asked.lock().remove(0);
    assert_eq!(headers["authorization"], "Bearer key-of-the-test");
    assert_eq!(body["anthropic_version"], "bedrock-2023-05-31");
    assert!(body.get("model").is_none() && body.get("stream").is_none());

    let config = "provider = 'vertex'\nheaders = {x-team = 'sre'}";
    let (vertex, asked) = serve(config, vec![(200, EVENTS, stream.clone().into())]).await;
    assert_eq!(ask(&vertex).await.unwrap(), reply);
    let (_, headers, body) = asked.lock().remove(0);
    assert_eq!(headers["x-team"], "sre");
    assert!(body["anthropic_version"] == "vertex-2023-10-16" && body["stream"] == true);
}

/// The expected signature is botocore's, for the same request.
#[test]
fn a_request_to_bedrock_is_signed_as_aws_signs_it() {
    let url = "https://bedrock-runtime.eu-west-1.amazonaws.com/model/eu.anthropic.claude-v1%3A0/invoke-with-response-stream";
    let mut post = reqwest::Request::new(reqwest::Method::POST, url.parse().unwrap());
    *post.body_mut() = Some("{}".into());
    let credentials =
        aws_credential_types::Credentials::new("AKIDEXAMPLE", "secret", None, None, "test");
    let at: jiff::Timestamp = "2027-01-01T00:00:00Z".parse().unwrap();
    bedrock::sign(&mut post, credentials, "eu-west-1", SystemTime::from(at)).unwrap();
    let signed = post.headers()["authorization"].to_str().unwrap();
    assert!(
        signed.ends_with("e934a8d214daf646ada8bcffafc3f53ba3dde8eb5a0781a88dcff66fab586ebc"),
        "{signed}"
    );
}
