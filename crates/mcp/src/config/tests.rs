use std::ffi::OsString;
use std::time::Duration;

use handrail_runtime::Paths;
use serde_json::{Value, json};

use super::*;

/// The config or its error, and the warnings.
fn load(
    args: &[&str],
    file: Option<&str>,
    ssh_table: Option<&Value>,
) -> (Result<Config, String>, Vec<String>) {
    let folder = tempfile::tempdir().unwrap();
    let mut flags = Flags::parse(args.iter().map(OsString::from)).unwrap();
    if let Some(text) = file {
        let path = folder.path().join("servers.json");
        std::fs::write(&path, text).unwrap();
        (flags.config_file, flags.allow_insecure_config_perms) = (Some(path), true);
    }
    let mut warnings = Vec::new();
    let paths = Paths::under(folder.path());
    if let Some(ssh) = ssh_table {
        std::fs::write(&paths.config, json!({"ssh": ssh}).to_string()).unwrap();
    }
    let config = Runtime::at(paths).map_err(with_mend).and_then(|runtime| {
        Config::load(runtime, &flags, Path::new("state"), &mut |warning| {
            warnings.push(warning.to_owned())
        })
    });
    let folder = format!("{}{}", folder.path().display(), std::path::MAIN_SEPARATOR);
    (config.map_err(|error| format!("{error:#}").replace(&folder, "/")), warnings)
}

fn from_file(document: &Value) -> (Result<Config, String>, Vec<String>) {
    load(&[], Some(&document.to_string()), None)
}

#[test]
fn every_source_reads_into_the_same_connection() {
    let table = json!({"host": "h", "port": 2, "username": "u", "pty": true, "commandBlacklist": ["^a", "b"]});
    let loose = "\u{feff}[{\"name\": \"default\",\r\n\"Host\": \"h\", \"port\": \"2\", \"user\": \"u\", \"pty\": \"TRUE\", \
                 \"blacklist\": \"^a | b\", \"commandTimeoutMs\": 0, \"_comment\": \"hello\"}]";
    let shown = |(config, warnings): (Result<Config, String>, Vec<String>)| {
        assert_eq!(warnings, [""; 0]);
        let config = config.unwrap();
        let denied = &config.runtime.config().ssh.hosts["default"].command_blacklist;
        format!("{:?} {denied:?}", config.connections)
    };
    let expected = shown(from_file(&json!({"default": table})));
    assert_eq!(shown(load(&[], Some(loose), None)), expected);
    assert_eq!(shown(load(&["--ssh", &table.to_string()], None, None)), expected);
    assert_eq!(
        shown(load(&["--ssh", "host=h,port=2,user=u,pty=true,blacklist=^a|b"], None, None)),
        expected
    );
    assert_eq!(shown(load(&["-pty", "-B", "^a,b", "h", "2", "u"], None, None)), expected);
    assert_eq!(shown(load(&[], None, Some(&json!({"hosts": {"default": table}})))), expected);
}

#[test]
fn a_connection_overrides_the_global_table() {
    let file = json!({
        "$global": {"keepAliveMs": -1, "resultFormat": "JSON", "backgroundLogMaxBytes": -1, "httpAddr": "localhost:1"},
        "a": {"host": "h"},
        "b": {"host": "h", "keepAliveMs": 5, "resultFormat": "text", "backgroundLogMaxBytes": 7},
    });
    let (config, warnings) = from_file(&file);
    let config = config.unwrap();
    let settings =
        |c: &Connection| (c.target.idle_timeout, c.format, c.target.background_log_max_bytes);
    assert_eq!(
        config.connections.iter().map(settings).collect::<Vec<_>>(),
        [
            (Duration::ZERO, ResultFormat::Json, None),
            (Duration::from_millis(5), ResultFormat::Text, Some(7))
        ]
    );
    assert_eq!(
        (config.format, config.runtime.config().ssh.server.http_addr.as_deref(), warnings),
        (ResultFormat::Json, Some("localhost:1"), vec![])
    );
}

#[test]
fn what_has_no_effect_or_is_unsafe_gets_a_warning() {
    let file = json!({
        "$global": {"htpToken": "x"},
        "a": {"host": "h", "blaklist": "rm", "password": "${HANDRAIL_UNSET}", "hostKeyCheck": "none", "approvalMode": "auto"},
    });
    let (config, warnings) = load(&["--pty"], Some(&file.to_string()), None);
    assert!(config.is_ok());
    insta::assert_snapshot!(warnings.join("\n"));
}

#[test]
fn bad_settings_are_refused_by_name() {
    let with = |key: &str, value: Value| from_file(&json!({"a": {"host": "h", key: value}}));
    let refusals = vec![
        with("port", json!(70000)),
        with("port", json!("ssh")),
        with("host", json!("")),
        with("username", json!("${HANDRAIL_UNSET}")),
        with("maxOutputBytes", json!(-1)),
        with("lintMode", json!("loud")),
        with("whitelist", json!(["("])),
        with("socksProxy", json!("http://p")),
        from_file(&json!({"a": {"host": "h"}, "b": {"host": "h", "alias": "a"}})),
        from_file(&json!({})),
        load(&["-B", "rm"], Some(r#"{"a": {"host": "h"}}"#), None),
        load(&["--ssh", "host=h,password=a,b"], None, None),
        load(&[], None, Some(&json!({"hosts": {"a": {"host": "h", "prot": 2}}}))),
    ];
    let messages: Vec<_> = refusals.into_iter().map(|(config, _)| config.unwrap_err()).collect();
    insta::assert_snapshot!(messages.join("\n"));
}

#[test]
fn a_hosts_deny_list_adds_to_the_global_one() {
    let file =
        json!({"$global": {"blacklist": "^a|^b"}, "h": {"host": "h", "commandBlacklist": ["^c"]}});
    let config = from_file(&file).0.unwrap();
    let denied = &config.runtime.config().ssh.hosts["h"].command_blacklist;
    assert_eq!(denied.iter().map(ToString::to_string).collect::<Vec<_>>(), ["^a", "^b", "^c"]);
}

#[test]
fn a_deny_list_that_is_given_twice_keeps_both_parts() {
    let file = json!({"default": {"host": "h", "blacklist": "^a", "commandBlacklist": ["^b"]}});
    for (config, _) in [
        from_file(&file),
        load(&["-B", "^a", "--blacklist", "^b", "h"], None, None),
        load(&["--ssh", "host=h,blacklist=^a,blacklist=^b"], None, None),
    ] {
        let denied = &config.unwrap().connections[0].settings.command_blacklist;
        assert_eq!(denied.iter().map(ToString::to_string).collect::<Vec<_>>(), ["^a", "^b"]);
    }
}
