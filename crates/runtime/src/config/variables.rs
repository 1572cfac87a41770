//! The environment variables of pi-jev-guard, which win over the file.

use handrail_guard::config::Config;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::parse::with_spelling;
use crate::{Error, variable};

pub(crate) fn apply_variables(config: &mut Config) -> Result<(), Error> {
    let judge = &mut config.judge;
    apply("JEV_GUARD_MODE", &mut config.mode)?;
    apply("JEV_GUARD_MODEL", &mut judge.model)?;
    apply("JEV_GUARD_TIMEOUT_MS", &mut judge.timeout_ms)?;
    apply("JEV_GUARD_DESTRUCTIVE_THRESHOLD", &mut judge.destructive_threshold)?;
    apply("JEV_GUARD_LEAK_THRESHOLD", &mut judge.leak_threshold)?;
    apply("JEV_GUARD_WARNING_THRESHOLD", &mut judge.warning_threshold)?;
    apply("JEV_GUARD_SCAN_OUTPUT", &mut judge.scan_output)
}

fn apply<T: DeserializeOwned>(name: &'static str, setting: &mut T) -> Result<(), Error> {
    let text = variable(name).unwrap_or_default();
    let text = text.to_string_lossy();
    let text = text.trim();
    if !text.is_empty() {
        let value =
            text.parse::<f64>().map(Value::from).or_else(|_| text.parse::<bool>().map(Value::from));
        *setting = serde_json::from_value(value.unwrap_or_else(|_| text.into()))
            .map_err(|error| Error::Variable { name, fault: with_spelling(&error.to_string()) })?;
    }
    Ok(())
}
