//! `handrail replay`, on what the real hosts record.

use serde_json::{Value, json};
use test_agents::plugin::Pi;
use test_agents::{Claude, Codex, Conversation, Driver, scenarios};

use crate::user;

#[test]
fn the_files_that_the_real_hosts_write_are_found_and_read() {
    let user = user();
    scenarios::plant_secrets(&user);
    let drivers: [&dyn Driver; 4] = [&Claude, &Codex::Direct, &Codex::CodeMode, &Pi];
    for driver in drivers {
        let mut chat = Conversation::start(driver, &user.sandbox, "hello");
        for command in ["echo hi", "cat build.log", "echo flagged"] {
            chat.shell(command);
        }
        chat.finish();
    }
    user.configure(
        "[[rules]]\nid = 'call'\nwhen = 'tool_call'\nmatch.contains = 'flagged'\naction = 'block'\nmessage = 'No.'\n\
         [[rules]]\nid = 'input'\nwhen = 'input'\nmatch.contains = 'hello'\naction = 'warn'\nmessage = 'Hi.'",
    );

    let report: Value = user.handrail(&["replay", "--json"]).stdout.parse().unwrap();
    let column = |list: &str, key: &str| -> Value {
        report[list].as_array().unwrap().iter().map(|row| row[key].clone()).collect()
    };
    assert_eq!(column("sessions", "host"), json!(["claude", "codex", "codex", "pi"]));
    assert_eq!(column("sessions", "calls"), json!([3, 3, 3, 3]));
    assert_eq!(column("sessions", "stopped"), json!([1, 1, 1, 1]));
    assert_eq!(
        (column("rules", "rule"), column("rules", "count")),
        (json!(["call", "input"]), json!([4, 4]))
    );
    assert_eq!(report["maskedResults"], 4);
}
