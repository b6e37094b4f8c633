//! Tools that MCP servers lend to the model.

use serde_json::{Value, json};

use super::{finish, scan, steps_of};
use crate::support::Home;
use crate::support::model_server::{Asked, MODEL, ModelServer, Protocol, Say};

/// Lists two tools, and answers a call by running its first argument.
const SERVER: &str = r#"
while read -r line; do
  id=$(printf %s "$line" | sed -n 's/.*"id":\([0-9]*\).*/\1/p')
  answer() { printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$id" "$1"; }
  case $line in
    *'"initialize"'*) answer '{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}}' ;;
    *tools/list*) answer '{"tools":[{"name":"read","inputSchema":{"type":"object"}},{"name":"wipe","inputSchema":{"type":"object"}}]}' ;;
    *tools/call*) eval "$1" ;;
  esac
done
"#;

fn with_server(
    command: Value,
    tool: &str,
    script: impl Fn(&Asked) -> Say + Send + Sync + 'static,
) -> (Value, String, Vec<Asked>) {
    let model = ModelServer::start(Protocol::Chat, script);
    let config = format!(
        "[[llm.mcp_servers]]\nname = 'x'\ncommand = {command}\ntools = ['{tool}']\ntimeout = '10s'"
    );
    let home = model.serving(Home::new().with_config(&config));
    (scan(&home, "orders"), home.stored(), model.requests())
}

fn calling_both(asked: &Asked) -> Say {
    match asked.turn {
        0 if asked.has_tools() => Say::Calls(
            ["x__read", "x__wipe"]
                .map(|name| (name.into(), "{}".into()))
                .into(),
        ),
        _ => finish(asked),
    }
}

#[test]
fn only_listed_tools_run_and_their_results_are_cleaned() {
    let reply = r#"answer "{\"content\":[{\"type\":\"text\",\"text\":\"at postgres://a:canary-51f0@db key=[$WATCHSTAND_LLM_API_KEY]\"}]}""#;
    let (incident, stored, requests) = with_server(
        json!(["sh", "-c", SERVER, "sh", reply]),
        "read",
        calling_both,
    );
    let offered = requests[0].body["tools"].to_string();
    assert!(offered.contains("x__read") && !offered.contains("wipe"));
    let result = steps_of(&incident, "x__read")[0]["result"]
        .as_str()
        .unwrap();
    assert!(
        result.starts_with("at postgres://a:") && result.ends_with("key=[]"),
        "{result}"
    );
    assert!(!stored.contains("canary-51f0"));
    assert_eq!(steps_of(&incident, "x__wipe")[0]["failed"], true);
}

#[test]
fn a_server_that_is_absent_dies_or_hangs_is_degraded_and_the_investigation_goes_on() {
    let scripted = |reply| json!(["sh", "-c", SERVER, "sh", reply]);
    for command in [json!(["/no/such/program"]), scripted("exit"), scripted(":")] {
        let (incident, stored, _) = with_server(command, "read", calling_both);
        assert_eq!(incident["investigator"], MODEL);
        assert_eq!(steps_of(&incident, "x__read")[0]["failed"], true);
        assert!(stored.contains("the MCP server x is degraded"));
    }
}

#[test]
#[ignore = "needs mcp-server-time"]
fn a_real_servers_answer_can_be_quoted() {
    let script = |asked: &Asked| match asked.turn {
        _ if !asked.has_tools() => Say::plan(&[]),
        0 => Say::call("x__get_current_time", json!({"timezone": "Asia/Tokyo"})),
        _ => Say::conclude(&[asked.quoting("application", "+09:00")]),
    };
    let (incident, ..) = with_server(json!(["mcp-server-time"]), "get_current_time", script);
    let step = &steps_of(&incident, "x__get_current_time")[0]["id"];
    assert_eq!(incident["findings"][0]["evidence"][0]["step_id"], *step);
}
