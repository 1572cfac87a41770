//! Tasks and scripts are judged by their body.

use serde_json::json;
use test_support::Sandbox;

use crate::{assert_rules, why};

#[test]
fn package_scripts() {
    let sandbox = Sandbox::default();
    let scripts = json!({
        "ui": "vite", "dev": "tsc -p .", "start": "node index.js", "serve": "node scripts/build.js", "test": "jest",
        "predeploy": "npm run ui", "deploy": "echo done", "a": "npm run b", "b": "npm run a", "both": "run-p a ui",
        "nuke": "rimraf ../data", "clean": "rimraf dist", "db:reset": "node scripts/seed.js", "up": "vite &",
    });
    sandbox.write(
        "package.json",
        format!("\u{feff}{:#}", json!({ "scripts": scripts })).replace('\n', "\r\n"),
    );
    sandbox.write("src/index.js", "");
    assert_rules(
        &sandbox,
        &[
            ("npm run ui", "server"),
            ("cd src && yarn ui", "server"),
            ("npm run dev && pnpm serve && npm test && npm run a && npm run clean", ""),
            // To cmd, which runs the scripts there, `&` only separates commands.
            ("npm run up", if cfg!(windows) { "server" } else { "" }),
            ("npm start", "server"),
            ("npm run preview", "server"),
            ("npm run deploy", "server"),
            ("npm run both", "server"),
            ("npm test -- --watch", "watch"),
            ("npm run ui -- build", ""),
            ("npm run ui & sleep 1; npm run ui", "server"),
            ("npm run nuke", "delete-files"),
        ],
    );
    assert_eq!(
        why(&sandbox, "npm run ui"),
        "It runs `vite` (script `ui` in package.json), which starts a server that runs until it is stopped."
    );
}

#[test]
fn workspaces() {
    let sandbox = Sandbox::default();
    sandbox.write("apps/web/package.json", r#"{"name": "@shop/web", "scripts": {"ui": "vite"}}"#);
    sandbox.write("apps/lib/package.json", r#"{"name": "@shop/lib", "scripts": {"dev": "tsc"}}"#);
    sandbox.write("package.json", r#"{"workspaces": ["apps/*"]}"#);
    let table = [
        ("npm run ui -w apps/web", "server"),
        ("npm --prefix apps/web run ui", "server"),
        ("yarn workspace @shop/web ui", "server"),
        ("pnpm --filter web... ui", "server"),
        ("pnpm -r ui", "server"),
        ("turbo run ui", "server"),
        ("pnpm --filter @shop/lib dev", ""),
        ("npm run dev --workspaces --if-present", ""),
        ("pnpm --filter absent dev", "server"),
        (&format!("pnpm --filter '*{}x' ui", "{a,b}".repeat(60)), ""),
    ];
    assert_rules(&sandbox, &table);
    sandbox.write("package.json", "{}");
    sandbox
        .write("pnpm-workspace.yaml", "# ours\npackages:\n  - 'apps/*' # all\ncatalog:\n  a: 1\n");
    assert_rules(&sandbox, &table);
}

#[test]
fn makefile_targets() {
    let sandbox = Sandbox::default();
    sandbox.write("vars.mk", "PY ?= python3\n");
    sandbox.write(
        "Makefile",
        "include vars.mk\nOUT = dist\n.PHONY: all\nall: dev\n\n\
        dev:\n\t@cc -o app \\\n\t  main.c\n\
        docs: all site # publish\n\techo done\n\
        site:\n\t-$(PY) -m http.server $${PORT}\n\
        again:\n\t$(MAKE) site\n\
        loop: loop\n\t$(MAKE) loop\n\
        clean:\n\t$(RM) -r $(OUT)\n\
        logs:\nifeq ($(FOLLOW),1)\n\ttail -f a.log\nelse\n\ttail a.log\nendif\n\
        show:\nifdef SHORT\n\ttail a.log\nelse ifeq ($(FOLLOW),0)\n\tcat a.log\nelse\n\ttail -f a.log\nendif\n",
    );
    assert_rules(
        &sandbox,
        &[
            ("make && make -j 4 dev clean logs && make loop && make -n site", ""),
            ("make docs", "server"),
            ("make again", "server"),
            ("cd /srv && make -C \"$OLDPWD\" site", "server"),
            ("make logs FOLLOW=1", "follow"),
            ("make show SHORT=1 && make show FOLLOW=0", ""),
            ("make show", "follow"),
            ("make clean OUT=/srv", "delete-files"),
            ("make serve", "server"),
        ],
    );
}

#[test]
fn a_simple_make_variable_keeps_the_value_that_it_had_when_assigned() {
    let sandbox = Sandbox::default();
    sandbox.write(
        "Makefile",
        "DIR = dist\nEARLY := $(DIR)\nLATE = $(DIR)\nDIR = /srv\n\
        OUT := dist\nOUT := $(OUT) build\nHOME_DATA := $$HOME/data\n\
        early:\n\trm -rf $(EARLY) $(OUT)\n\
        late:\n\trm -rf $(LATE)\n\
        home:\n\trm -rf $(HOME_DATA)\n",
    );
    let table = [("make early", ""), ("make late", "delete-files"), ("make home", "delete-files")];
    assert_rules(&sandbox, &table);
}

#[test]
fn just_recipes() {
    let sandbox = Sandbox::default();
    sandbox.write(
        "justfile",
        "tool := \"vite\"\nalias u := ui\n\n# Compile\ndev:\n  cargo build\n\n\
        [no-cd]\nui mode=\"dev\": dev\n  @{{tool}} {{ mode }}\n\nall: (ui \"dev\")\n\n\
        logs:\n  #!/usr/bin/env bash\n  f=a.log\n  tail -f \"$f\"\n",
    );
    assert_rules(
        &sandbox,
        &[
            ("just && just dev && just ui build && just --list", ""),
            ("just u", "server"),
            ("just dev all", "server"),
            ("just logs", "follow"),
        ],
    );
}

#[test]
fn traps() {
    assert_rules(
        &Sandbox::default(),
        &[
            ("again() { trap again INT; echo no; }; trap again INT; sleep 1", ""),
            ("trap 'rm -rf \"$d\"' EXIT INT; trap 'exit 1' INT; d=$(mktemp -d)", ""),
            ("if make; then trap 'rm -rf \"$d\"' EXIT; d=$(mktemp -d); fi", ""),
            ("if make; then d=dist; trap 'rm -rf \"$d\"' EXIT; d=/srv; exit; fi", "delete-files"),
            ("trap 'rm -rf \"$d\"' EXIT; make || exit; d=$(mktemp -d)", ""),
            ("d=dist; trap 'rm -rf \"$d\"' 0; trap - EXIT; d=/srv", ""),
            ("d=dist; trap 'rm -rf \"$d\"' EXIT INT; trap - INT; d=/srv", "delete-files"),
        ],
    );
}

#[test]
fn shell_scripts() {
    let sandbox = Sandbox::default();
    sandbox.write("run", "#!/bin/sh\nset -e\ncd \"$(dirname \"$0\")\"\ncase \"$1\" in\n  up) exec vite ;;\n  wipe) rm -rf ~/data ;;\n  *) vite build ;;\nesac\n");
    sandbox.write("scripts/dev.sh", "make all\r\necho done\r\n".replace("make all", "tsc"));
    sandbox.write(
        "scripts/again.sh",
        "bash scripts/again.sh\nread -p 'Done?' answer\nrm -rf \"$STAGING\"\n",
    );
    sandbox.write("serve.ps1", "Set-Location web\nnpx vite\n");
    assert_rules(
        &sandbox,
        &[
            ("./run build; bash scripts/dev.sh; sh scripts/again.sh", ""),
            ("./run up", "server"),
            ("bash run wipe", "delete-files"),
            ("pwsh -File serve.ps1", "server"),
            ("cat > /tmp/new.sh <<'EOF'\ntail -f a.log\nEOF\nbash /tmp/new.sh", "follow"),
            ("cat > /tmp/new.sh <<'EOF'\ntail -f a.log\nEOF", ""),
            ("clean() { rm -rf ~/data; }; trap clean EXIT", "delete-files"),
        ],
    );
}

#[test]
fn grouped_and_excluded_workspaces() {
    let sandbox = Sandbox::default();
    sandbox.write("package.json", r#"{"name": null, "workspaces": ["apps/**"]}"#);
    sandbox.write("apps/shop/web/package.json", r#"{"name": "web", "scripts": {"dev": "vite"}}"#);
    sandbox.write("apps/lib/package.json", r#"{"name": "lib", "scripts": {"dev": "tsc"}}"#);
    assert_rules(&sandbox, &[("pnpm -r dev", "server"), ("pnpm --filter '!web' dev", "")]);
}

#[test]
fn makefile_pattern_rules_and_located_programs() {
    let sandbox = Sandbox::default();
    sandbox.write(
        "Makefile",
        "PY := $(shell command -v python3 2>/dev/null)\nsite:\n\t$(PY) -m http.server\n\
        vite-%:\n\tvite $*\n%:\n\t@:\n",
    );
    assert_rules(
        &sandbox,
        &[("make site", "server"), ("make vite-preview", "server"), ("make vite-build", "")],
    );
}

#[test]
fn just_imports_modules_and_working_folders() {
    let sandbox = Sandbox::default();
    sandbox.write(
        "justfile",
        "import 'more.just'\nmod web\n\n[working-directory: 'web']\nthere:\n  npm run ui\n\n\
        [no-cd]\nhere:\n  npm run ui\n",
    );
    sandbox.write("more.just", "import 'more.just'\nlogs:\n  tail -f a.log\n");
    sandbox.write("web/mod.just", "open:\n  npm run ui\n");
    sandbox.write("web/package.json", r#"{"scripts": {"ui": "vite"}}"#);
    assert_rules(
        &sandbox,
        &[
            ("just logs", "follow"),
            ("just web open", "server"),
            ("just web::open", "server"),
            ("just there", "server"),
            ("just here", ""),
            ("cd web && just here", "server"),
        ],
    );
}

#[test]
fn a_script_saved_as_utf16_is_read() {
    let sandbox = Sandbox::default();
    let text = "\u{feff}Remove-Item -Recurse $HOME\\Documents\r\n";
    sandbox.write("wipe.ps1", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    assert_rules(&sandbox, &[("pwsh -File wipe.ps1", "delete-files")]);
}
