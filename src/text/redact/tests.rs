use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};

use super::*;
use crate::text::clean;

/// In each, `§` stands for the secret.
const LEAKS: &[&str] = &[
    "DB_PASSWORD=§ PORT=80",
    "level=info api_key=\"§\" msg=started",
    "  adminPassword: §\n  port: 80",
    "+  client-secret: '§' # rotated",
    "spring.datasource.password = §",
    r#"{"accessToken":"§","user":"ann"}"#,
    r#"{"msg":"got {\"password\":\"§\"}\ntoken=§\nnext"}"#,
    "{'secret': '§', 'a': 1}",
    "config {User:ann Password:§ Port:80}",
    "login failed with password: § for ann",
    "connecting with password \"§\"",
    "app --password § --port 80 --api-key=§ -Ddb.password=§",
    r#"["--token", "§", "--verbose"]"#,
    "args:\n- --db-password\n- §\n- --port",
    "- name: STRIPE_KEY\n-  value: §\n+  value: \"§\"\n- name: PORT\n  value: http",
    r#"[{"name":"PGPASSWORD","value":"§"},{"name":"A","value":"b"}]"#,
    "  password: |\n    §\n    §\n  user: ann",
    "using postgres://ann:§@db.shop:5432/app and redis://:§@cache",
    "dsn ann:§@tcp(db:3306)/app",
    "GET /v1?user=ann&access_token=§&page=2",
    "Server=db;Password=§;Database=app",
    "Authorization: Bearer §",
    "curl -H 'Authorization: Basic §' -u ann:§ http://api",
    "headers map[Authorization:[Bearer §] Accept:[*/*]]",
    "> X-Api-Key: §",
    "Cookie: §",
    "<password>§</password>",
    "mysql -h db -u root -p§ app",
    "requirepass §",
    "authorization: token §",
    "Using API key: §",
    "user=ann pass=§",
    "passwords: [§]",
    "db/password: §",
    "--basic-auth §",
    "jdbc:oracle:thin:ann/§@db:1521",
];

#[test]
fn masks_the_secret_and_nothing_else() {
    for secret in ["hunter2", "swordfish", "S3cr3t!x-9_Z", "pä55wörd"] {
        for leak in LEAKS {
            let redacted = redact(&leak.replace('§', secret));
            assert_eq!(redacted.text, leak.replace('§', MASK), "{secret}");
            assert_eq!(redacted.count, leak.matches('§').count(), "{leak}");
        }
    }
}

#[test]
fn masks_the_directives_of_config_files() {
    for leak in [
        "+     HTTP_Passwd   §",
        "remote_password §\r\nport 1883",
        "  proxy_set_header X-Api-Key \"§\";",
        "stats auth admin:§",
        "define('DB_PASSWORD', '§');",
        "- routing_key: §",
    ] {
        let text = leak.replace('§', "Zq7vKp2mXw9Lt4");
        assert_eq!(redact(&text).text, leak.replace('§', MASK));
    }
}

#[test]
fn a_password_may_look_like_something_else() {
    for password in [
        "the quick brown fox",
        "[ab]c1",
        "{ab1",
        "=ab1",
        "<ab>c1",
        "/ab1",
        "123456",
    ] {
        assert_eq!(
            redact(&format!("password: {password}")).text,
            format!("password: {MASK}")
        );
    }
}

#[test]
fn knows_secrets_by_shape() {
    // Assembled here, so that secret scanners do not stop at this file.
    let filler = "a1B2c3D4e5".repeat(4);
    for token in [
        format!("ghp_{filler}"),
        format!("sk-ant-{filler}"),
        format!("xoxb-{filler}"),
        format!("eyJ{filler}.eyJ{filler}.{filler}"),
        format!("AKIA{}", "AB12".repeat(4)),
    ] {
        assert_eq!(
            redact(&format!("got {token}, ok")).text,
            format!("got {MASK}, ok")
        );
    }
    for place in [
        "sent Bearer § up",
        r#"{"auth":"§"}"#,
        "https://§@git.test/a",
    ] {
        assert_eq!(
            redact(&place.replace('§', &filler)).text,
            place.replace('§', MASK)
        );
    }
    for password in ["p@ss:word", "ab/cd+ef"] {
        let redacted = redact(&format!("amqp://ann:{password}@mq:5672/"));
        assert_eq!(redacted.text, format!("amqp://ann:{MASK}@mq:5672/"));
    }
}

#[test]
fn masks_a_private_key_line_by_line() {
    let (begin, end) = (
        "-----BEGIN RSA PRIVATE KEY-----",
        "-----END RSA PRIVATE KEY-----",
    );
    for key in [
        format!("{begin}\n§\n§\n{end}\nafter"),
        format!("+  {begin}\n+  §\n+  {end}\n+  after"),
        format!("{begin}\n§\npanic: the key was cut short"),
        format!(r#"{{"pem":"{begin}§{end}","a":"b"}}"#),
    ] {
        let raw = key.replace('§', "MIIEowIBAAKCAQEA7b+x/9");
        assert_eq!(redact(&raw).text, key.replace('§', MASK));
    }
}

#[test]
fn an_escape_sequence_hides_nothing() {
    let split = "pass\x1b[1mword\x1b[0m=hun\u{200b}ter2";
    assert_eq!(clean(split), format!("password={MASK}"));
}

#[test]
fn leaves_diagnostic_text_whole() {
    for line in [
        "couldn't find key api-key in Secret billing/creds",
        "secret \"db-password\" not found",
        "secretName: tls\nexistingSecret: db-creds\nimagePullSecrets: regcred",
        "secret:\n  secretName: tls",
        "secretKeyRef: {name: creds, key: password}",
        "- name: API_KEY\n  valueFrom:\n    secretKeyRef:\n      key: api-key",
        "token expired",
        "error: token: expired",
        "failed to fetch oauth token: unexpected status 401",
        "cannot refresh token: upstream closed the stream",
        "open /var/run/secrets/token: no such file or directory",
        "FATAL: password authentication failed for user \"app\"",
        "Access denied for user 'app'@'10.0.0.1' (using password: YES)",
        "DB_PASSWORD is not set",
        "API_TOKEN unavailable",
        "adminPasswordKey: postgres-password",
        "ROUTING_KEY=orders.created",
        "arn:aws:secretsmanager:eu-west-1:123456789012:secret:db-AbC123",
        "DB_PASSWORD: must not be empty",
        "sh: DB_PASSWORD: unbound variable\nAPI_KEY: parameter not set or null",
        "missing required variable DB_PASSWORD: exiting",
        "secret=\"shop/db-creds\" err=\"not found\"",
        "exceeded quota: q, used: secrets=1000",
        "password.py:12: cannot connect to token:8080",
        "ExpiredToken: The security token in the request is expired",
        "credentials: {user: ann}\ntoken: [{\"path\": \"a\"}]",
        "flag --password is required",
        "app@sha256:9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08",
        "oci://registry:5000/app@sha256:9f86d081884c7d65 pulled",
        "PASSWORD=$(DB_PASSWORD) TOKEN=${TOKEN} postgres://a:$(PW)@db",
        "DB_PASSWORD_FILE=/run/secrets/db TOKEN_TTL=3600 PWD=/app max_tokens=4096",
        "automountServiceAccountToken: false",
        "checksum/secret: 9f86d081884c7d659a2feaa0c55ad015",
        "container auth: OOMKilled, dial auth:8080, image vault-token:1.2",
        "topologyKey: kubernetes.io/hostname",
        "api-token: Secret creds, mounted at /creds",
        "+  password: '++++++++ # (8 bytes)'\n-  token: '*** (before)'",
        "--- PASS: TestLogin (0.01s)",
    ] {
        assert_eq!(redact(line).text, line);
    }
}

#[test]
fn generated_text_is_masked_wherever_it_stands() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut missed = |length: usize, alphabet: &[u8]| {
        let leaks = |_: &usize| {
            let secret: String = (0..length)
                .map(|_| char::from(*random.choice(alphabet).unwrap()))
                .collect();
            !redact(&format!("connecting as ann with {secret} now"))
                .text
                .contains(MASK)
        };
        (0..2000).filter(leaks).count()
    };
    let base64 = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+/";
    let misses = [
        missed(12, &base64[..62]),
        missed(20, &base64[..62]),
        missed(32, base64),
    ];
    assert!(
        misses[0] < 100 && misses[1] < 10 && misses[2] < 10,
        "{misses:?} of 2000"
    );
}

#[test]
fn names_digests_and_identifiers_stay() {
    for line in [
        "Pod/web-7d9c8b6f5d-x2k4p on ip-10-0-3-17.eu-west-1.compute.internal",
        "uid 0b6f1c52-7e0a-4c0b-9d57-2f6a3e1c9b44 containerd://9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822c",
        "request_id=Xk3j9sQ2mLp0Vb7Zr trace_id: 4bf92f3577b34da6a3ce929d0e0e4736",
        "GIT_COMMIT=9f86d081884c7d659a2feaa0c55ad015a3bf4f1b",
        "- name: AZURE_TENANT_ID\n  value: 0b6f1c52-7e0a-4c0b-9d57-2f6a3e1c9b44",
        "GET http://shop/v1/orders/0b6f1c52-7e0a-4c0b-9d57-2f6a3e1c9b44 404",
        "at Http2FrameCodec.onHttp2UnknownStreamError X509TrustManagerImpl OAuth2JWTAuth PKCS12KeyStore",
        "SSLHandshakeException ECONNREFUSED IPv6DualStack Utf8JsonReader EKSClusterRoleV2 PSQLException",
        "host key SHA256:nThbg6kXUpJWGl7E1IGOCspRomTxdCARLviKw6E5SY8",
        "-----BEGIN CERTIFICATE-----\nMIIEowIBAAKCAQEA7bXx9kQz3Lp\n-----END CERTIFICATE-----",
        "a1b2c3d4e5f60718293a4b5c6d7e8f90-123.eu-west-1.elb.amazonaws.com",
        "- --authorization-mode\n- Webhook\n- --auth\n- none",
    ] {
        assert_eq!(redact(line).text, line);
    }
}

#[test]
fn a_secret_is_masked_where_the_same_text_repeats_it() {
    let redacted = redact("password=hunter2x9\nlogin ann:hunter2x9 refused");
    assert_eq!(
        redacted.text,
        format!("password={MASK}\nlogin ann:{MASK} refused")
    );
}

#[test]
fn one_huge_line_of_names_ends() {
    for unit in [
        "token=/a/",
        "auth=",
        "key",
        "password: not ",
        "token ",
        "token:{a:",
        "curl ://a:b@ ",
    ] {
        assert!(!redact(&unit.repeat(10_000)).text.is_empty());
    }
}

proptest! {
    #![proptest_config(Config {
        cases: 3000,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn cleaning_keeps_lines_and_is_idempotent(pieces in prop::collection::vec(
        prop::sample::select(vec![
            "password", "--token", "auth", "Cookie", "Authorization", "Bearer ", "name: ", "value: ",
            "=", ":", ": ", " ", "\n", "\"", "'", "\\", "|", "é", "x9", "://", "@", "/", "[", "<", ">",
            "{", "]", "api key", "$(", ")", ",", "- ", "\x1b[", "-----BEGIN PRIVATE KEY-----", "-----END", MASK,
        ]),
        0..14,
    )) {
        let raw = pieces.concat();
        let once = clean(&raw);
        prop_assert_eq!(once.matches('\n').count(), raw.matches('\n').count());
        prop_assert_eq!(clean(&once), once);
    }
}

#[test]
fn a_setting_is_kept_when_a_sentence_quotes_it() {
    let said = "It logs “Access denied for user 'a'@'b' (using password: YES)”.";
    assert_eq!(crate::text::clean(said), said);
}
