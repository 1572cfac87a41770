use serde::{Deserialize, Serialize};

use super::values::Count;

/// Saving work before calls, so that they can be undone.
#[derive(Debug, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "a table")]
pub struct UndoSettings {
    /// Whether work is saved. Without that, nothing is known to be the agent's own, and more is held.
    pub enabled: bool,
    /// The largest file that is saved, in MiB.
    pub max_file_mb: Count<1>,
    /// The largest `.git` folder that is saved, in MiB.
    pub max_history_mb: Count<0>,
    /// The size of the store, for all projects together, in MiB.
    pub max_total_mb: Count<1>,
    /// The days for which something that a call took is kept.
    pub max_age_days: Count<1>,
}

impl Default for UndoSettings {
    fn default() -> Self {
        Self {
            enabled: true,
            max_file_mb: Count::of::<100>(),
            max_history_mb: Count::of::<6>(),
            max_total_mb: Count::of::<2048>(),
            max_age_days: Count::of::<14>(),
        }
    }
}
