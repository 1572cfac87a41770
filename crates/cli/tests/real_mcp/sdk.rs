//! The official TypeScript clients, of both protocol generations and over both transports.

use serde_json::{Map, Value, json};
use test_sshd::{ONE_TIME_CODES, PASSWORD, Sshd};
use test_support::{Sandbox, path_with_node, run, tool};

use crate::client::Listening;
use crate::lab::{Lab, Reply, call_params, yes};

/// Runs a Node.js program beside the client's script and its packages, and returns what it printed.
fn beside_script(sandbox: &Sandbox, program: &str, arguments: &[&str]) -> String {
    sandbox.write("sdk-client.mjs", include_str!("sdk-client.mjs"));
    std::os::unix::fs::symlink(
        tool("mcp-sdk/node_modules"),
        sandbox.project().join("node_modules"),
    )
    .unwrap();
    let result =
        run(sandbox.command(tool(program)).env("PATH", path_with_node()).args(arguments), "");
    assert_eq!(result.code, Some(0), "{}{}", result.stdout, result.stderr);
    result.stdout
}

/// Logs in with a one-time code, uses every tool, and has a deletion declined and then approved.
fn drive(modern: bool, over_http: bool) {
    let settings = json!({"privateKey": null, "password": PASSWORD, "tryKeyboard": true});
    let lab = Lab::with(Sshd::builder().one_time_code().start(), &settings);
    let (folder, delete) = lab.precious();
    lab.sandbox.write("a.txt", "abc");
    let listening = over_http
        .then(|| Listening::spawn(&mut lab.command(&["--transport", "http", "--http-token", "t"])));
    let server = listening.as_ref().map_or_else(
        || program(&lab),
        |http| json!({"url": format!("{}/mcp", http.origin), "token": "t"}),
    );
    let calls = [
        call_params("execute-command", &json!({"cmdString": "echo hi"})),
        call_params("execute-command", &json!({"cmdString": delete})),
        call_params("execute-command", &json!({"cmdString": delete})),
        call_params(
            "file-transfer",
            &json!({"action": "upload", "localPath": "a.txt", "remotePath": lab.remote("a.txt")}),
        ),
        call_params("session", &json!({"action": "list"})),
        call_params("list-servers", &json!({})),
    ];
    let answers = [
        json!({"action": "accept", "content": {"answer_0": ONE_TIME_CODES[0]}}),
        json!({"action": "decline"}),
        yes(),
    ];
    let plan =
        json!({"modern": modern, "server": server, "calls": calls, "answers": answers}).to_string();
    let seen: Value = serde_json::from_str(&beside_script(
        &lab.sandbox,
        "node/env/bin/node",
        &["sdk-client.mjs", &plan],
    ))
    .unwrap();

    let reply = |index: usize| Reply::from(&seen["results"][index]);
    assert_eq!(
        seen["tools"],
        json!(["list-servers", "execute-command", "session", "file-transfer", "remote-file"])
    );
    assert_eq!(reply(0).ok(), "hi\n[exit code] 0");
    reply(1).held();
    assert_eq!((reply(2).ok().as_str(), folder.exists()), ("[exit code] 0", false));
    assert!(reply(3).ok().starts_with("upload completed:"));
    assert_eq!(reply(4).ok(), "Active sessions:\n(none)");
    assert!(reply(5).ok().contains("Client elicitation support: yes"));
}

fn program(lab: &Lab) -> Value {
    let server = crate::agents::registration(lab);
    let env: Map<String, Value> =
        server.env.into_iter().map(|(name, value)| (name, value.into())).collect();
    json!({"command": server.command, "args": server.args, "env": env})
}

#[test]
fn the_first_sdk_over_stdio() {
    drive(false, false);
}

#[test]
fn the_first_sdk_over_http() {
    drive(false, true);
}

#[test]
fn the_2026_protocol_over_stdio() {
    drive(true, false);
}

#[test]
fn the_2026_protocol_over_http() {
    drive(true, true);
}

/// Makes `calls` through the first SDK with its defaults and a server of their own. Nobody is asked anything.
fn call_unattended(lab: &Lab, calls: &[Value]) -> Vec<Reply> {
    let plan = json!({"modern": false, "server": program(lab), "calls": calls, "answers": []});
    let arguments = ["sdk-client.mjs", &plan.to_string()];
    let seen: Value =
        serde_json::from_str(&beside_script(&lab.sandbox, "node/env/bin/node", &arguments))
            .unwrap();
    std::fs::remove_file(lab.sandbox.project().join("node_modules")).unwrap();
    seen["results"].as_array().unwrap().iter().map(Reply::from).collect()
}

#[test]
fn deploying_redeploying_and_editing_take_one_call_each() {
    let lab = Lab::new(&json!({}));
    lab.sandbox.git(&["init", "--quiet"]);
    for name in [".env", ".ssh-mcp-out/exec.log", "api/node_modules/a/index.js", "src/old.js"] {
        lab.sandbox.write(name, "KEY=1\n");
    }
    lab.sandbox.write("app.conf", "port = 80\n");
    let exclude = [".git", "node_modules", "sdk-client.mjs"];
    let deploy = json!({"action": "upload", "localPath": ".", "remotePath": "~/app", "exclude": exclude, "delete": true});
    let deploy = call_params("file-transfer", &deploy);
    let summary = |reply: Reply| reply.ok().split("\n\nJSON:").next().unwrap().to_owned();
    assert_eq!(
        summary(call_unattended(&lab, std::slice::from_ref(&deploy)).remove(0)),
        "upload completed: 2 copied, 4 excluded\nsha256 verified: 2 files\n\
         left out (Handrail's own folder): .ssh-mcp-out\n\
         left out (credentials; to copy one, name it in a call of its own): .env"
    );

    std::fs::write(lab.remote("app/.env"), "KEY=production\n").unwrap();
    std::fs::remove_file(lab.sandbox.project().join("src/old.js")).unwrap();
    let edit = json!({"remotePath": "~/app/app.conf", "oldText": "80", "newText": "8080"});
    let mut replies = call_unattended(&lab, &[deploy, call_params("remote-file", &edit)]);
    assert!(summary(replies.remove(0)).contains("\ndeleted: src/old.js\n"));
    replies.remove(0).ok();
    let read = |name| std::fs::read_to_string(lab.remote("app").join(name)).ok();
    assert_eq!(
        [".env", "app.conf", "src/old.js", ".git/HEAD"].map(read),
        [Some("KEY=production\n".into()), Some("port = 8080\n".into()), None, None]
    );
}

#[test]
fn reaching_a_remote_port_takes_one_call() {
    let lab = Lab::new(&json!({}));
    let free = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let forward =
        json!({"action": "forward", "remotePort": crate::operating::greeter(), "localPort": free});
    // The host is this machine, so a command there can stand in for a local program.
    let visit = json!({"cmdString": format!("cat </dev/tcp/127.0.0.1/{free}")});
    let calls = [call_params("session", &forward), call_params("execute-command", &visit)];
    assert_eq!(call_unattended(&lab, &calls).remove(1).ok(), "hello\n[exit code] 0");
}

#[test]
fn the_client_script_type_checks() {
    let options = "--allowJs --checkJs --noEmit --strict --skipLibCheck --module nodenext --target es2024 --types node sdk-client.mjs";
    let printed = beside_script(
        &Sandbox::default(),
        "mcp-sdk/node_modules/.bin/tsc",
        &options.split(' ').collect::<Vec<_>>(),
    );
    assert_eq!(printed, "");
}
