use super::*;

fn settle(file: &str, env: &[(&str, &str)], flags: LlmOverrides) -> Result<Llm, String> {
    let lookup = |name: &str| {
        env.iter()
            .find(|(key, _)| *key == name)
            .map(|(_, value)| value.to_string())
    };
    let llm: Llm = toml::from_str(file).map_err(|error| error.to_string())?;
    llm.overridden("WATCHSTAND_LLM", &lookup, &flags)
        .map_err(|error| error.to_string())
}

fn from_file(file: &str) -> Result<Llm, String> {
    settle(file, &[], LlmOverrides::default())
}

#[test]
fn a_key_is_not_consent() {
    let env = [
        ("WATCHSTAND_LLM_API_KEY", "k"),
        ("OPENAI_API_KEY", "k"),
        ("WATCHSTAND_LLM_MODEL", " "),
    ];
    assert!(
        !settle("", &env, LlmOverrides::default())
            .unwrap()
            .is_enabled()
    );
}

#[test]
fn flags_beat_the_environment_which_beats_the_file() {
    let env = [
        ("WATCHSTAND_LLM_MODEL", "env"),
        ("WATCHSTAND_LLM_TIMEOUT", "7"),
    ];
    let flags = LlmOverrides {
        model: Some("flag".into()),
        ..LlmOverrides::default()
    };
    let llm = settle(
        "model = 'file'\ntimeout = '1m'\nmax_tokens = 900",
        &env,
        flags,
    )
    .unwrap();
    assert_eq!(llm.model.as_deref(), Some("flag"));
    assert_eq!(
        (llm.timeout(), llm.max_tokens()),
        (Duration::from_secs(7), 900)
    );
}

#[test]
fn a_vendors_key_goes_only_to_that_vendor() {
    let source = |file| from_file(file).unwrap().key_source();
    assert_eq!(source(""), KeySource::Vendor("OPENAI_API_KEY"));
    assert_eq!(
        source("provider = ' Anthropic'"),
        KeySource::Vendor("ANTHROPIC_API_KEY")
    );
    assert_eq!(
        source("base_url = 'http://localhost:8080/v1'"),
        KeySource::None
    );
    assert_eq!(
        source("base_url = 'http://api.openai.com/v1'"),
        KeySource::None
    );
    assert_eq!(
        source("base_url = 'https://api.openai.com.example.test'"),
        KeySource::None
    );
}

#[test]
fn the_files_key_does_not_follow_a_flag_to_another_server() {
    let file = "model = 'm'\napi_key_command = 'pass openai'";
    let elsewhere = || LlmOverrides {
        base_url: Some("http://localhost:1/v1".into()),
        ..LlmOverrides::default()
    };
    assert_eq!(
        from_file(file).unwrap().key_source(),
        KeySource::Command("pass openai".into())
    );
    assert_eq!(
        settle(file, &[], elsewhere()).unwrap().key_source(),
        KeySource::None
    );
    let own = settle(file, &[("WATCHSTAND_LLM_API_KEY", "k")], elsewhere()).unwrap();
    assert_eq!(
        own.key_source(),
        KeySource::Variable("WATCHSTAND_LLM_API_KEY".into())
    );
}

#[test]
fn the_protocol_follows_the_server_unless_one_is_named() {
    for (file, provider) in [
        ("", Provider::Responses),
        ("provider = 'openai'", Provider::Chat),
        (
            "base_url = 'https://a.openai.azure.com/openai/v1'",
            Provider::Responses,
        ),
        (
            "base_url = 'https://a.openai.azure.com/openai/deployments/d'",
            Provider::Chat,
        ),
        ("base_url = 'http://localhost:11434/v1'", Provider::Ollama),
        ("base_url = 'https://openrouter.ai/api/v1'", Provider::Chat),
    ] {
        assert_eq!(from_file(file).unwrap().provider(), provider, "{file}");
    }
}

#[test]
fn a_clouds_own_credentials_go_only_to_that_cloud() {
    let env = [("AWS_REGION", "eu-west-1"), (BEDROCK_KEY, "k")];
    let llm = |file| settle(file, &env, LlmOverrides::default()).unwrap();
    let bedrock = llm("provider = 'bedrock'");
    assert_eq!(bedrock.key_source(), KeySource::Vendor(BEDROCK_KEY));
    assert_eq!(
        bedrock.endpoint().unwrap().as_str(),
        "https://bedrock-runtime.eu-west-1.amazonaws.com/"
    );
    let private = llm(
        "provider = 'bedrock'\nbase_url = 'https://v.bedrock-runtime.us-east-2.vpce.example.test'",
    );
    assert_eq!(private.key_source(), KeySource::Aws);
    assert_eq!(private.region().unwrap(), "us-east-2");
    let google = llm("provider = 'vertex'\nbase_url = 'https://aiplatform.googleapis.com/v1'");
    assert!(matches!(google.key_source(), KeySource::Command(_)));
    let other = llm("provider = 'vertex'\nbase_url = 'https://example.test/v1'");
    assert_eq!(other.key_source(), KeySource::None);
}

#[test]
fn bad_settings_name_their_cause() {
    for (file, cause) in [
        ("provider = 'gpt'", "use openai"),
        ("provider = 'bedrock'", "AWS_REGION"),
        ("provider = 'bedrock'\nregion = 'evil.test/'", "llm.region"),
        ("provider = 'vertex'", "projects/PROJECT"),
        ("[[mcp_servers]]\nname = 'a'\ncommand = ['a']", "`tools`"),
        (
            "[[mcp_servers]]\nname = 'a'\ncommand = ['a']\ntools = []",
            "`tools`",
        ),
        ("base_url = 'localhost:11434'", "llm.base_url"),
        ("timeout = 0", "above zero"),
        ("context_window = 100", "at least 4096"),
        ("api_key_env = 'sk-abc'", "not the key itself"),
        ("[budget]\ncost = 1.0", "[llm.prices]"),
        ("[prices]\ninput = nan\noutput = 1", "from 0 up"),
        ("modle = 'm'", "unknown field"),
    ] {
        let error = from_file(file).unwrap_err();
        assert!(error.contains(cause), "{file}: {error}");
    }
}
