//! `handrail config` and `handrail mode`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use anyhow::{Context, bail, ensure};
use handrail_guard::config::Config;
use handrail_guard::text::escaped;
use handrail_runtime::{ConfigFile, Paths, Runtime, write_private};
use serde::Deserialize;
use serde_json::{Value, json, to_string_pretty};
use toml::de::ValueDeserializer;

use super::{agrees, change_config, config_file, has_terminal};

const DEFAULT_EDITOR: &str = if cfg!(windows) { "notepad" } else { "vi" };

#[derive(Debug, clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Arguments {
    #[command(subcommand)]
    action: Option<Action>,
    /// Print the settings in effect as JSON, defaults included and `ssh` left out
    #[arg(long)]
    json: bool,
    /// Lay these settings over the file first, as a host would; may be repeated
    #[arg(long, value_name = "JSON", requires = "json", value_parser = |text: &str| text.parse::<Value>())]
    with: Vec<Value>,
    /// Print the defaults instead
    #[arg(long, requires = "json", conflicts_with = "with")]
    defaults: bool,
    /// Leave out what a pause, the project or a variable changes
    #[arg(long, requires = "json", conflicts_with_all = ["with", "defaults"])]
    file_only: bool,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// Print where the file is (the default without a terminal)
    Path,
    /// Print the file
    Show,
    /// Say whether the file, or another, is valid
    Check {
        /// A TOML or JSON file
        file: Option<PathBuf>,
    },
    /// Edit the file in $VISUAL or $EDITOR, and save it if it is valid (the default in a terminal)
    Edit,
    /// Change one setting
    Set {
        /// Such as budget.maxCalls
        key: String,
        /// Such as 200, true, ask or `['repl', 'pager']`
        #[arg(allow_hyphen_values = true)]
        value: String,
    },
    /// Remove one setting, so that its default applies
    Unset {
        /// Such as budget.maxCalls
        key: String,
    },
    /// Replace the file with standard input, if that is valid
    Replace,
    /// Add the settings and rules of another file, such as a jev-guard.json
    Import {
        /// A TOML or JSON file
        file: PathBuf,
    },
}

impl Arguments {
    pub fn run(self) -> anyhow::Result<String> {
        if self.json {
            return Ok(if self.defaults {
                to_string_pretty(&Config::default())?
            } else if self.file_only {
                to_string_pretty(&config_file()?.parse()?)?
            } else {
                to_string_pretty(
                    Runtime::open_in(Some(&env::current_dir()?), &self.with)?.config(),
                )?
            });
        }
        match self.action.unwrap_or(if has_terminal() { Action::Edit } else { Action::Path }) {
            Action::Path => Ok(Paths::from_env()?.config.display().to_string()),
            Action::Show => Ok(text_of(&config_file()?)),
            Action::Check { file } => {
                check(&file.map_or_else(config_file, |path| existing(&path))?)
            }
            Action::Edit => edit(),
            Action::Set { key, value } => set(&key, &value),
            Action::Unset { key } => unset(&key),
            Action::Replace => {
                let text = io::read_to_string(io::stdin()).context("cannot read standard input")?;
                ensure!(!text.trim().is_empty(), "nothing was saved: standard input is empty");
                save(text).context("nothing was saved")
            }
            Action::Import { file } => {
                let source = existing(&file)?;
                let report = check(&source)?;
                change_config(&source.to_json()?)?;
                Ok(format!("{report}\nImported it into {}.", Paths::from_env()?.config.display()))
            }
        }
    }
}

pub fn mode(new: Option<&str>) -> anyhow::Result<String> {
    if let Some(new) = new {
        change_config(&json!({ "mode": new }))?;
    }
    let runtime = Runtime::open()?;
    let in_effect = runtime.config().mode.to_string();
    Ok(match new {
        None => in_effect,
        Some(new) if new != in_effect => format!(
            "Saved `{new}`, but a pause, this project's .handrail.toml or JEV_GUARD_MODE keeps the mode at `{in_effect}`."
        ),
        Some("observe") => "Handrail now only observes, in every project: it tells you what it would have stopped. \
            Secrets are still masked and work is still saved. `handrail mode guard` ends this."
            .into(),
        Some(_) => "Handrail now guards.".into(),
    })
}

/// `value` is read as TOML or JSON, and else taken as text.
fn set(key: &str, value: &str) -> anyhow::Result<String> {
    let as_toml = || Value::deserialize(ValueDeserializer::parse(value).ok()?).ok();
    let value = as_toml().or_else(|| value.parse().ok()).unwrap_or_else(|| value.into());
    change_config(&key.rsplit('.').fold(value.clone(), |inner, name| json!({ name: inner })))?;
    let saved = format!("Saved {} = {value}.", escaped(key));
    let pointer = format!("/{}", key.replace('.', "/"));
    let (own, here) = (json!(config_file()?.parse()?), json!(Runtime::open()?.config()));
    Ok(match here.pointer(&pointer) {
        Some(in_effect) if own.pointer(&pointer) != Some(in_effect) => format!(
            "{saved} Here a pause, a variable or the project's .handrail.toml makes it {in_effect}."
        ),
        _ => saved,
    })
}

fn unset(key: &str) -> anyhow::Result<String> {
    let _lock = ConfigFile::lock(&Paths::from_env()?);
    let file = config_file()?;
    let changed = file.without(key)?;
    if changed.to_json()? == file.to_json()? {
        return Ok(format!("`{}` is not set.", escaped(key)));
    }
    changed.save()?;
    Ok(format!("`{}` is back at its default.", escaped(key)))
}

fn existing(path: &Path) -> anyhow::Result<ConfigFile> {
    let file = ConfigFile::read(path)?;
    ensure!(file.text.is_some(), "there is no file {}", path.display());
    Ok(file)
}

/// The file's text, or for a new file the defaults as comments.
fn text_of(file: &ConfigFile) -> String {
    if let Some(text) = &file.text {
        return text.clone();
    }
    let new = file.merged(&json!({})).ok().and_then(|file| file.text).unwrap_or_default();
    if new.starts_with('{') {
        return new;
    }
    let defaults = toml::to_string(&Config::default()).unwrap_or_default();
    let settings =
        defaults.lines().filter(|line| !line.starts_with("version") && !line.starts_with("rules"));
    let comments: Vec<_> = settings.map(|line| format!("# {line}").trim_end().to_owned()).collect();
    format!("{new}\n# The defaults:\n{}\n", comments.join("\n"))
}

fn check(file: &ConfigFile) -> anyhow::Result<String> {
    let (idle, path) = (file.parse()?.ignored, file.path.display());
    Ok(match file.text {
        None => format!("There is no {path}, so the defaults apply."),
        Some(_) if idle.is_empty() => format!("{path} is valid."),
        Some(_) => format!("{path} is valid. These have no effect: {}.", idle.join(", ")),
    })
}

fn save(text: String) -> anyhow::Result<String> {
    let file = ConfigFile { path: Paths::from_env()?.config, text: Some(text) };
    file.save()?;
    Ok(format!("Saved {}.", file.path.display()))
}

/// The editor works on a draft, so that hooks never see a half-finished or invalid file.
fn edit() -> anyhow::Result<String> {
    let path = Paths::from_env()?.config;
    let extension = path.extension().unwrap_or("toml".as_ref()).display();
    let draft = path.with_extension(format!("draft-{}.{extension}", std::process::id()));
    let original =
        fs::read(&path).or_else(|_| config_file().map(|file| text_of(&file).into_bytes()))?;
    write_private(&draft, &original)?;
    loop {
        let outcome =
            run_editor(&draft).and_then(|()| save(existing(&draft)?.text.unwrap_or_default()));
        match outcome {
            Err(error) if has_terminal() && agrees(&format!("{error:#}\nEdit it again?"))? => {}
            Err(error) if fs::read(&draft)? != original => {
                bail!("nothing was saved: {error:#}\nYour text is kept in {}", draft.display())
            }
            outcome => {
                fs::remove_file(&draft)?;
                return outcome;
            }
        }
    }
}

fn run_editor(file: &Path) -> anyhow::Result<()> {
    let mut named = ["VISUAL", "EDITOR"].iter().filter_map(|name| env::var(name).ok());
    let editor = named.find(|value| !value.trim().is_empty());
    ensure!(editor.is_some() || has_terminal(), "there is no terminal, and EDITOR is not set");
    let editor = editor.unwrap_or_else(|| DEFAULT_EDITOR.into());
    let words = if Path::new(&editor).is_file() {
        vec![editor.clone()]
    } else {
        shell_words::split(&editor)?
    };
    let (program, arguments) = words.split_first().context("EDITOR names no program")?;
    let status = Command::new(program).args(arguments).arg(file).status();
    let status = status.with_context(|| format!("cannot start `{editor}`"))?;
    ensure!(status.success(), "`{editor}` failed ({status})");
    Ok(())
}
