//! What a transfer would lose on an SSH host, going by the names of the files.
//!
//! A deployment replaces and removes the project's own files all the time. Held is only what the
//! host probably has the last copy of, or needs in order to work.

use handrail_core::{Effect, Mirror, TargetChange};
use handrail_programs::{Rule, matches};

use super::changing_logins;
use crate::location::Location;
use crate::names;
use crate::objection::Objection;

const EXCLUDE_IT: &str = "Add it to `exclude`, and it stays as it is.";
/// Where a running program keeps what its users gave it.
const CONTENT_FOLDERS: &str =
    "{upload,uploads,media,storage,attachments,backup,backups,dumps,invoices,exports}";
/// How far down a folder called `data` is taken for one of those. Deeper, it is a module's own.
const DATA_DEPTH: usize = 3;
/// Below these, such names are the project's own.
const CODE_FOLDERS: &str = "{src,static,assets,lib,vendor,test,tests,docs,_next}";
const BUILD_FOLDERS: &str = "{dist,build,out,assets,static,_next}";
const CODE: &str = "*.{css,html,cjs,map,toml,yml,yaml}";
/// Folders that are nobody's deployment.
const SHARED_FOLDERS: &str = "{/,/root,/home,/Users,/etc,/usr,/usr/local,/usr/bin,/usr/local/bin,/usr/lib,/opt,/srv,/var,/var/lib,/var/log,/tmp,/mnt,/boot}";
/// So many deletions from a folder that has nothing of the source suggest a wrong path.
const MANY: usize = 10;
/// So do this many, if they are several times what the source has.
const VERY_MANY: usize = 100;

/// The objection to making `change` to the file at `location` on an SSH host.
pub(crate) fn changing_on_host(location: &Location, change: &TargetChange) -> Option<Objection> {
    let objection = match change {
        _ if location.controls_logins() && !location.is_sure_product() => changing_logins(location),
        TargetChange::Replace => {
            let does = format!("replaces {location}, {}", worth_of_replaced(location)?);
            Objection::new(Rule::OverwriteFile, does, EXCLUDE_IT).replacing(location.on(None))
        }
        TargetChange::Delete(mirror) => {
            deleting(location, mirror)?.with([Effect::Deletes(location.on(None).at_stake())])
        }
        TargetChange::Create | TargetChange::Adjust => return None,
    };
    Some(objection)
}

/// Why the host's version of a file may matter more than the source's.
fn worth_of_replaced(location: &Location) -> Option<&'static str> {
    let name = location.name();
    // An application may well live below the temporary folder, but not directly in it.
    let is_scratch = location.is_temporary() && location.parts.len() <= 2;
    if location.is_sure_product() || is_scratch {
        None
    } else if location.is_standing_configuration() {
        Some("which is the host's own configuration")
    } else if location.is_credential() {
        Some("which holds credentials")
    } else if names::is_database(name) && names::is_lasting_data(name) {
        Some("which is a database")
    } else {
        None
    }
}

fn deleting(location: &Location, mirror: &Mirror) -> Option<Objection> {
    let root = Location::of_path(&mirror.root);
    let wrong_target = |what: &str| {
        let does = format!("deletes {location}, among {} files of {root}, {what}", mirror.deleted);
        let instead =
            "Check both paths: they name the two folders themselves. `dryRun` lists what would go.";
        Some(Objection::new(Rule::DeleteFiles, does, instead))
    };
    let is_home = matches!(&root.parts[..], [homes, _] if matches("{home,Users}", homes));
    if is_home || matches(SHARED_FOLDERS, &mirror.root) {
        return wrong_target("which is not a folder of one project");
    }
    if mirror.source_files == 0 {
        return wrong_target("because the source is empty");
    }
    if mirror.deleted >= VERY_MANY && mirror.deleted > 3 * mirror.source_files {
        return wrong_target("which is several times what the source has");
    }
    // Each build may give all its files new names.
    let is_build = root.parts.iter().rev().take(2).any(|name| matches(BUILD_FOLDERS, name));
    if mirror.common_files == 0 && mirror.deleted >= MANY && !is_build {
        return wrong_target("which has no file in common with the source");
    }

    let name = location.name();
    let inside = &location.parts[root.parts.len().saturating_sub(1)..location.parts.len() - 1];
    let worth = if location.is_sure_product() {
        return None;
    } else if location.is_git_data() && !mirror.source_has_git {
        "which holds git history"
    } else if let Some(worth) = worth_of_replaced(location) {
        worth
    } else if names::is_irreplaceable(name) || is_users_content(inside, name) {
        "which may be the host's own data"
    } else {
        return None;
    };
    Some(Objection::new(Rule::DeleteFiles, format!("deletes {location}, {worth}"), EXCLUDE_IT))
}

/// Whether a file in these nested `folders` was probably put there by the running program.
fn is_users_content(folders: &[String], name: &str) -> bool {
    let outside_code = folders.iter().take_while(|folder| !matches(CODE_FOLDERS, folder));
    let is_code = names::is_hand_written(name) || matches(CODE, name);
    let holds_content = |(depth, folder): (usize, &String)| {
        matches(CONTENT_FOLDERS, folder) || (folder == "data" && depth < DATA_DEPTH)
    };
    !is_code && outside_code.enumerate().any(holds_content)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn redeploy(root: &str) -> Mirror {
        Mirror {
            root: root.into(),
            source_files: 50,
            common_files: 40,
            deleted: 20,
            source_has_git: false,
        }
    }

    fn is_held(path: &str, change: &TargetChange) -> bool {
        changing_on_host(&Location::of_path(path), change).is_some()
    }

    #[test]
    fn a_projects_own_files_come_and_go() {
        let files = [
            "index.html",
            "package-lock.json",
            "LICENSE",
            "public/logo.png",
            "src/data/cities.json",
            "static/media/logo.3f2a.svg",
            "app/uploads/handler.py",
            "node_modules/a/test/key.pem",
            ".env.example",
            "test.db",
            "config/app.yml",
            "migrations/001.sql",
            "packages/geo/data/cities.json",
            "data/menu.yml",
        ];
        for path in files.map(|file| format!("/data/app/{file}")) {
            assert!(!is_held(&path, &TargetChange::Replace), "{path}");
            let deleted = TargetChange::Delete(redeploy("/data/app"));
            assert_eq!(is_held(&path, &deleted), path == "/data/app/test.db", "{path}");
        }
    }

    #[test]
    fn what_only_the_host_has_is_held() {
        for file in ["prod.db", "db/app.sqlite3", ".env", "tls/server.key", ".ssh/authorized_keys"]
        {
            for path in [format!("/srv/app/{file}"), format!("/tmp/app/{file}")] {
                assert!(is_held(&path, &TargetChange::Replace), "{path}");
                assert_eq!(is_held(&path, &TargetChange::Create), file.contains("authorized"));
            }
        }
        assert!(is_held("/etc/fstab", &TargetChange::Replace));
        for file in [
            "prod.db",
            ".env",
            "public/uploads/a.jpg",
            "data/users.json",
            ".git/HEAD",
            "nightly.dump",
        ] {
            let deleted = TargetChange::Delete(redeploy("/srv/app"));
            assert!(is_held(&format!("/srv/app/{file}"), &deleted), "{file}");
        }
    }

    #[test]
    fn a_mirror_onto_the_wrong_folder_is_held() {
        let mirrors = [
            redeploy("/home/deploy"),
            redeploy("/etc"),
            Mirror { source_files: 0, common_files: 0, deleted: 1, ..redeploy("/srv/app") },
            Mirror { common_files: 0, ..redeploy("/tmp/ci/app") },
            Mirror { common_files: 1, deleted: 900, ..redeploy("/srv/app") },
        ];
        for mirror in mirrors {
            let path = format!("{}/main.js", mirror.root);
            assert!(is_held(&path, &TargetChange::Delete(mirror)), "{path}");
        }
        let rebuilt = Mirror { common_files: 0, ..redeploy("/srv/app/dist/assets") };
        assert!(!is_held("/srv/app/dist/assets/a.js", &TargetChange::Delete(rebuilt)));
    }
}
