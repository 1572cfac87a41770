//! Where a forwarded port may lead.

use std::net::IpAddr;

use handrail_core::{Action, Finding, Forwarding, Kind};

use super::lists::OWN_RULE;
use crate::config::ssh::HostSettings;

impl HostSettings {
    /// Whether a port may lead to `destination`.
    pub fn allows_forward(&self, destination: &Forwarding) -> bool {
        refusal(destination, self).is_none()
    }
}

/// Refuses a port that would reach more than the host's settings allow.
pub(super) fn refusal(forwarding: &Forwarding, host: &HostSettings) -> Option<Finding> {
    let (rule, why, instead) = if !host.command_whitelist.is_empty() {
        let why = "This host has a commandWhitelist, which a forwarded port would get round.";
        ("allow-list", why.to_owned(), OWN_RULE)
    } else if is_loopback(&forwarding.host) || is_named(forwarding, &host.allowed_forwards) {
        return None;
    } else {
        let why =
            format!("{forwarding} is not the host's own loopback, nor in its allowedForwards.");
        ("forward-target", why, "Ask the user to add it to this host's allowedForwards.")
    };
    Some(Finding::new(rule, Kind::Host, Action::Block, why, instead))
}

fn is_loopback(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost") || host.parse().is_ok_and(|it: IpAddr| it.is_loopback())
}

/// Whether an entry such as `db:5432`, `db:*` or `db` names the destination.
fn is_named(forwarding: &Forwarding, allowed: &[String]) -> bool {
    let exact = forwarding.to_string();
    let host = exact.rsplit_once(':').map_or(&*exact, |(host, _)| host);
    let spellings = [&exact, &format!("{host}:*"), host];
    allowed.iter().any(|entry| spellings.iter().any(|it| entry.eq_ignore_ascii_case(it)))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn rule(settings: &Value, host: &str, port: u16) -> Option<String> {
        let settings = serde_json::from_value(settings.clone()).unwrap();
        refusal(&Forwarding { host: host.into(), port }, &settings).map(|it| it.rule.to_string())
    }

    #[test]
    fn only_loopback_and_what_is_named_can_be_reached() {
        let settings = json!({"allowedForwards": ["DB:5432", "cache", "web:*", "[fd00::1]:80"]});
        for (host, port, is_allowed) in [
            ("localhost", 80, true),
            ("127.0.0.2", 80, true),
            ("::1", 80, true),
            ("db", 5432, true),
            ("cache", 1, true),
            ("web", 2, true),
            ("fd00::1", 80, true),
            ("db", 22, false),
            ("db:5432", 22, false),
            ("localhost.example", 80, false),
            ("127.0.0.1.example", 80, false),
            ("192.0.2.1", 80, false),
        ] {
            let expected = (!is_allowed).then(|| "forward-target".to_owned());
            assert_eq!(rule(&settings, host, port), expected, "{host} {port}");
        }
    }

    #[test]
    fn an_allow_list_turns_forwarding_off() {
        let settings = json!({"commandWhitelist": ["^ls "], "allowedForwards": ["db"]});
        for host in ["localhost", "db"] {
            assert_eq!(rule(&settings, host, 80).as_deref(), Some("allow-list"));
        }
    }
}
