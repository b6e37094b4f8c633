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
fn bad_settings_name_their_cause() {
    for (file, cause) in [
        ("provider = 'ollama'", "use openai"),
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
