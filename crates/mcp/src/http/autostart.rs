//! Starting the daemon at login on Windows, through a launcher in the Startup folder.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::cannot_use;

const ELSEWHERE: &str = "Starting at login is set up only on Windows. Elsewhere, have your service manager run \
                         `handrail mcp start`. To register the server with an agent, run `handrail install HOST --mcp`.";

/// Writes the launcher and says what was done.
pub fn install(config_file: Option<&Path>) -> Result<String> {
    let Some(path) = launcher_path() else { return Ok(ELSEWHERE.to_owned()) };
    let config_file = config_file.map(std::path::absolute).transpose()?;
    let script = launcher(&std::env::current_exe()?, config_file.as_deref());
    // Windows Script Host reads UTF-16 or the legacy code page, never UTF-8.
    let marked = format!("\u{feff}{script}");
    let bytes: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    std::fs::write(&path, bytes).with_context(|| cannot_use(&path))?;
    Ok(format!("The daemon will start at login, from {}", path.display()))
}

/// Removes the launcher and says what was done.
pub fn uninstall() -> Result<String> {
    let Some(path) = launcher_path() else { return Ok(ELSEWHERE.to_owned()) };
    match std::fs::remove_file(&path) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(error).context(cannot_use(&path)),
        _ => Ok("The daemon will not start at login.".to_owned()),
    }
}

fn launcher_path() -> Option<PathBuf> {
    if !cfg!(windows) {
        return None;
    }
    let roaming = PathBuf::from(std::env::var_os("APPDATA")?);
    Some(roaming.join(r"Microsoft\Windows\Start Menu\Programs\Startup\handrail-mcp.vbs"))
}

/// A script that starts the daemon with no console window. Windows paths cannot hold quotes.
fn launcher(program: &Path, config_file: Option<&Path>) -> String {
    let config = config_file
        .map(|file| format!(r#" --config-file ""{}"""#, file.display()))
        .unwrap_or_default();
    format!(
        "CreateObject(\"WScript.Shell\").Run \"\"\"{}\"\" start{config}\", 0, False\r\n",
        program.display()
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_with_spaces_stay_whole() {
        assert_eq!(
            launcher(Path::new(r"C:\My Tools\handrail-mcp.exe"), Some(Path::new(r"C:\a b.json")))
                .trim_end(),
            r#"CreateObject("WScript.Shell").Run """C:\My Tools\handrail-mcp.exe"" start --config-file ""C:\a b.json""", 0, False"#
        );
    }
}
