//! What a path's name says about its content.

use handrail_programs::matches;

use crate::location::{ANY, Anchor, Location, ONE, is_drive};

/// Folders that tools fill and refill, wherever they are.
const SURE_PRODUCT_FOLDERS: &str = "{node_modules,__pycache__,.pytest_cache,.mypy_cache,.ruff_cache,.tox,.nox,.hypothesis,\
    *.egg-info,.eggs,.next,.nuxt,.svelte-kit,.turbo,.parcel-cache,.vite,.astro,.docusaurus,.angular,.expo,\
    .nyc_output,.sass-cache,htmlcov,.dart_tool,.stack-work,dist-newstyle,.zig-cache,zig-cache,zig-out,CMakeFiles,\
    cmake-build-*,bower_components,.ipynb_checkpoints,DerivedData,.eslintcache,.pnpm-store,storybook-static,\
    playwright-report,.output,.elixir_ls,.phpunit.cache,.terragrunt-cache,cdk.out,.aws-sam,.serverless,.gradle,\
    .terraform,.nx,site-packages,Pods,autom4te.cache,.deps,.libs,elm-stuff,.cpcache,.shadow-cljs,.stryker-tmp,.pub,.psc-package,.spago,\
    nimcache,_cacache,.ccache,.buildozer,.pixi,__pypackages__,.pytype,.pyre,jspm_packages,.webpack,.fusebox,.cxx,.kotlin,.?*_cache,.?*.cache,.?*-cache}";
const PYTHON_ENVIRONMENTS: &str = "{.venv,venv}";
const SURE_PRODUCT_FILES: &str = "{*.pyc,*.pyo,.DS_Store,Thumbs.db,*.tsbuildinfo,.coverage,.coverage.*,*.pid,*.sock,*.swp,nohup.out,build.db,pyvenv.cfg}";
/// Folders that usually hold build products, but that a project may use for its own files.
const PRODUCT_FOLDERS: &str = "{build,_build,.build,builddir,build-*,*_build,dist,dist-*,out,target,bin,obj,coverage,.cache,cache,\
    tmp,.tmp,temp,vendor,deps,_site,test-results,TestResults,generated,\
    __generated__,.wrangler,logs,log}";
/// Those among them that source trees use too.
const DOUBTFUL_PRODUCT_FOLDERS: &str = "{bin,cache,log,logs,deps}";
const PRODUCT_FILES: &str = "{*.o,*.obj,*.a,*.so,*.dylib,*.dll,*.exe,*.d,*.class,*.jar,*.war,*.whl,*.beam,*.hi,*.rlib,*.gcda,\
    *.gcno,*.profraw,*.prof,*.lcov,*.js.map,*.mjs.map,*.cjs.map,*.css.map,*.ts.map,*.log,*.log.#*,*.tmp,*.temp,*.bak,*.orig,*.rej,*~,*.aux,*.toc,*.out,*.test,*.cache,\
    *.snap.new,core,core.#*,coverage.xml,coverage.json,coverage.html,coverage.txt,coverage.info,lcov.info,CMakeCache.txt}";
const DOUBTFUL_PRODUCT_FILES: &str =
    "*.{log,out,tmp,bak,backup,orig,rej,txt,yml,yaml,toml,ini,cfg,conf,ipynb}";
const LOCK_FILES: &str = "{package-lock.json,pnpm-lock.yaml,bun.lockb,go.sum,*.lock,*.lock.hcl}";
const DATABASES: &str = "{*.db,*.db-wal,*.sqlite,*.sqlite3,*.sqlite-wal,*.duckdb,*.mdb,*.accdb,*.rdb,*.aof,*.ibd,ibdata#,*.mdf,\
    *.ldf,*.tfstate,*.tfstate.*,*.kdbx,wallet.dat,*.qcow2,*.vmdk,*.vdi,*.vhdx}";
const DATA_FILES: &str = "{*.dump,*dump*.sql*,*backup*.sql*,*backup*.t*gz,*backup*.zip,*.sql.gz,*.bson,*.parquet,*.h5,*.hdf5,\
    *.ckpt,*.pt,*.pth,*.safetensors,*model*.bin,*.xlsx}";
const DOCUMENTS: &str =
    "*.{doc,docx,odt,ods,odp,xls,ppt,pptx,pages,numbers,psd,xcf,sketch,fig,blend,ipynb,gguf}";
/// Code and prose, less the sorts that tools write as often as people do.
const HAND_WRITTEN: &str = "*.{py,jsx,js,mjs,ts,tsx,rs,go,java,kt,scala,c,cc,cpp,h,hpp,cs,rb,php,swift,ex,exs,hs,lua,dart,zig,r,sh,ps1,\
    sql,vue,svelte,md,mdx,rst,tex,org,patch,diff}";
const RECORDS: &str = "{*.jsonl,*.ndjson,*.pkl,*.npy,*.npz,*.local,*.local.*,*.tfvars}";
const TABLES: &str = "{*.csv,*.tsv}";
const THROWAWAY_NAMES: &str =
    "{test*,tmp*,temp*,out*,sample*,example*,debug*,result*,scratch*,dummy*,repro*}";
const SOURCE_FILES: &str = "*.{py,pyi,js,jsx,mjs,cjs,ts,tsx,rs,go,java,kt,scala,c,cc,cpp,h,hpp,cs,rb,php,swift,ex,exs,erl,hs,lua,dart,zig,\
    sh,ps1,sql,vue,svelte,astro,css,scss,html,md,mdx,rst,txt,json,yaml,yml,toml,ini,cfg,xml,lock,mod,sum,gradle,tf,proto,ipynb,patch,diff,snap}";

const GIT_DATA: &str =
    "{objects,refs,reftable,packed-refs,logs,HEAD,index,config,modules,worktrees,lfs}";

const CREDENTIALS: &str = "{.env,.env.*,.env-*,*.env,.dev.vars,id_rsa*,id_dsa*,id_ecdsa*,id_ed25519*,ssh_host_*_key,*.pem,*.key,*.p8,*.p12,\
    *.pfx,*.jks,*.keystore,*.ppk,.npmrc,.netrc,_netrc,.pypirc,.pgpass,.my.cnf,.git-credentials,.htpasswd,.vault-token,.vault_pass*,.s3cfg,.boto,\
    kubeconfig,*.kubeconfig,credentials.json,.credentials.json,*_credentials.json,*-credentials.json,service?account*.json,serviceaccount*.json,\
    *-adminsdk-*.json,client_secret*.json,secrets.json,secrets.y*ml,secrets.toml,secret*.tfvars,credentials.tfrc.json,rclone.conf,\
    kaggle.json,.databrickscfg,.terraformrc,.modal.toml,.mylogin.cnf,key.properties,keystore.properties,*.keytab,wp-config.php,*keypair*.json,UTC--*}";
const NOT_SECRET: &str = "{*.pub,*example*,*sample*,*template*,*.tpl,*.tmpl,*.dist,*.defaults,*.schema,*.enc,*.enc.*,*.gpg,*.age,*.vault,*.ts,*.js,*.md,\
    *pub*.pem,*pub*.key,*cert.pem,*certs.pem,*certificate*.pem,*chain.pem,*crt.pem,*csr.pem,*bundle.pem,ca.pem,*-ca.pem,dhparam*,known_hosts*,authorized_keys*}";
const CREDENTIAL_PATHS: &str = "{*/.ssh/?*,*/.aws/credentials,*/.aws/sso/cache/*,*/.docker/config.json,*/.kube/config,*/gh/hosts.yml,\
    */gcloud/*.db,*/gcloud/legacy_credentials*,*/.azure/*token*,*/.cargo/credentials*,*/.gem/credentials,*/.gnupg/private-keys*,*/.gnupg/secring*,\
    */.codex/auth.json,*/.pi/agent/auth.json,*/opencode/auth.json,*/.gemini/oauth_creds.json,*/handrail/auth.json,*/jev-guard/auth.json,\
    */solana/id.json,*/huggingface/*token*,*/.dbt/profiles.yml,*/.snowsql/config,*/.snowflake/*.toml,*/.m2/settings*.xml,\
    */.gradle/gradle.properties,*composer/auth.json,*/.hex/hex.config,*/.fly/config.yml,*/.wrangler/config/*,*/doctl/config.yaml,\
    */hcloud/cli.toml,*/glab-cli/config.yml,*/configstore/firebase-tools.json,*/com.vercel.cli/auth.json,*/containers/auth.json,\
    */sops/age/keys.txt,*/.foundry/keystores/*,/etc/wireguard/*.conf,/etc/rancher/k3s/k3s.yaml,/etc/kubernetes/admin.conf,\
    /etc/shadow,/etc/gshadow,/etc/ssl/private/?*,/proc/*/environ,*/run/secrets/?*,*/Keychains/?*}";
const CREDENTIAL_FOLDERS: &str = "{.ssh,.aws,.gnupg,.kube,.azure,gcloud,.password-store,Keychains}";

const CACHES: &str = "{~/.cache,~/.npm,~/.pnpm-store,~/.local/share/pnpm/store,~/.yarn/cache,~/.yarn/berry/cache,~/.bun/install/cache,\
    ~/.node-gyp,~/.cargo/registry,~/.cargo/git,~/.m2/repository,~/.gradle/caches,~/.gradle/daemon,~/.gradle/wrapper,~/.ivy2/cache,~/go/pkg,\
    ~/.nuget/packages,~/.composer/cache,~/.pub-cache,~/.ccache,~/Library/Caches,~/Library/Developer/Xcode/DerivedData,\
    ~/AppData/Local/npm-cache,~/AppData/Local/pip/cache,/var/cache/*,/var/lib/apt/lists,/var/lib/dpkg/lock*}{,/*}";
const TEMP: &str = "{$TMPDIR,/tmp,/var/tmp,/private/tmp,/private/var/tmp,/var/folders,/private/var/folders,/dev/shm,?:/Temp,?:/tmp,?:/Windows/Temp,~/AppData/Local/Temp}/?*";
const AGENTS_NOTEBOOKS: &str = "~/.*/{plans,todos,memory,memories,tmp}/*";
const DEVICES: &str = "{/dev/sd?*,/dev/hd?*,/dev/vd?*,/dev/xvd?*,/dev/nvme*,/dev/mmcblk*,/dev/disk*,/dev/rdisk*,/dev/md*,/dev/dm-*,\
    /dev/mapper/*,/dev/loop*,/dev/mem,/dev/kmem,/PhysicalDrive*,/proc/sysrq-trigger}";
/// Configuration that every machine has, so that writing it cannot be creating it.
const STANDING_CONFIGURATION: &str = "{~/.bashrc,~/.bash_profile,~/.profile,~/.zshrc,~/.zprofile,~/.gitconfig,~/.ssh/config,~/.ssh/id_*,~/.ssh/known_hosts,\
    */.ssh/authorized_keys*,~/.aws/*,~/.kube/config,~/.*_history,/etc/passwd,/etc/shadow,/etc/group,/etc/sudoers,/etc/fstab,/etc/hosts,/etc/crontab,\
    /etc/resolv.conf,/etc/profile,/etc/environment,/etc/ssh/ssh*_config,/etc/nginx/nginx.conf,/etc/apt/sources.list,/boot/*,/var/spool/cron/*,?:/Windows/System32/*}";

impl Location {
    /// The path with anybody's home folder spelled `~`.
    fn spelling(&self) -> String {
        let parts = self.parts.as_slice();
        let parts =
            if parts.first().is_some_and(|first| is_drive(first)) { &parts[1..] } else { parts };
        let under_home = match parts {
            _ if self.anchor != Anchor::Root => return self.to_string(),
            [root, rest @ ..] if root == "root" => rest,
            [homes, _, rest @ ..] if matches("{home,Users}", homes) => rest,
            _ => return self.to_string(),
        };
        Self { anchor: Anchor::Home, parts: under_home.to_vec() }.to_string()
    }

    pub fn is_temporary(&self) -> bool {
        !self.climbs() && matches(TEMP, &self.spelling())
    }

    pub fn is_cache(&self) -> bool {
        matches(CACHES, &self.spelling())
    }

    pub fn is_device(&self) -> bool {
        matches(DEVICES, &self.spelling())
    }

    pub fn is_standing_configuration(&self) -> bool {
        matches(STANDING_CONFIGURATION, &self.spelling())
    }

    /// Whether it is, or lies in, something that only tools write.
    pub fn is_sure_product(&self) -> bool {
        let is_installed = matches("/{usr,opt,bin,lib}/*", &self.spelling());
        let is_in_tools_folder = self.parts.iter().any(|part| is_tools_folder(part));
        !is_installed && (is_in_tools_folder || is_sure_product_file(self.name()))
    }

    /// Whether it is, or lies in, something that tools usually write.
    pub fn is_product(&self) -> bool {
        let is_folder = |(at, part): (usize, &String)| {
            // .NET projects keep `bin` in `src/NAME`; Rust keeps sources in `src/bin`.
            let sources = if part == "bin" { at.saturating_sub(1)..at } else { 0..at };
            is_product_folder(part)
                && !(matches(DOUBTFUL_PRODUCT_FOLDERS, part)
                    && self.parts[sources].iter().any(|part| part == "src"))
        };
        self.is_sure_product()
            || self.parts.iter().enumerate().any(is_folder)
            || is_product_file(self.name())
    }

    /// Whether it is a repository, or a part that git cannot do without. Locks and hooks are not.
    pub fn is_git_data(&self) -> bool {
        let inside =
            self.parts.iter().rposition(|part| part == ".git").map(|at| &self.parts[at + 1..]);
        let is_vital = |part: &String| part.contains(ANY) || matches(GIT_DATA, part);
        inside.is_some_and(|inside| {
            inside.first().is_none_or(is_vital) && !matches("*.lock", self.name())
        })
    }

    /// Whether it is a part of a repository that git can do without, such as a lock or a hook.
    pub fn is_expendable_in_git(&self) -> bool {
        self.parts.iter().any(|part| part == ".git") && !self.is_git_data()
    }

    pub fn controls_logins(&self) -> bool {
        matches("{*authorized_keys*,/etc/passwd,/etc/shadow,/etc/sudoers*}", &self.to_string())
    }

    /// Whether it is a database, and not named as a backup or a trial's is.
    pub fn is_live_database(&self) -> bool {
        is_database(self.name())
            && !self.is_temporary()
            && !matches("*{backup,bak,snapshot}*", &self.to_string())
    }

    /// Whether it is where an agent's host has the agent keep its plans and memory.
    pub fn is_agents_notebook(&self) -> bool {
        matches(AGENTS_NOTEBOOKS, &self.spelling())
    }

    /// Whether it is a credential file, or a pattern aimed at some.
    pub fn is_credential(&self) -> bool {
        ["", "x"].iter().any(|filler| {
            let fill = |text: &str| text.replace([ANY, ONE], filler);
            let (name, path) = (fill(self.name()), fill(&format!("/{}", self.parts.join("/"))));
            is_credential_name(&name)
                || (matches(CREDENTIAL_PATHS, &path) && !matches(NOT_SECRET, &name))
        })
    }

    pub fn is_credential_folder(&self) -> bool {
        matches(CREDENTIAL_FOLDERS, self.name())
    }
}

pub(crate) fn is_sure_product_folder(name: &str) -> bool {
    matches(SURE_PRODUCT_FOLDERS, name)
}

pub(crate) fn is_python_environment(name: &str) -> bool {
    matches(PYTHON_ENVIRONMENTS, name)
}

/// Whether only tools write in such a folder, as a rule.
pub(crate) fn is_tools_folder(name: &str) -> bool {
    is_sure_product_folder(name) || is_python_environment(name)
}

pub(crate) fn is_lock_file(name: &str) -> bool {
    matches(LOCK_FILES, name)
}

pub(crate) fn is_table(name: &str) -> bool {
    matches(TABLES, name)
}

pub(crate) fn is_product_folder(name: &str) -> bool {
    is_tools_folder(name) || (matches(PRODUCT_FOLDERS, name) && !is_source_file(name))
}

pub(crate) fn is_sure_product_file(name: &str) -> bool {
    matches(SURE_PRODUCT_FILES, name)
}

/// Whether a file or folder of this name is a tool's, wherever it lies.
pub fn is_surely_product(name: &str) -> bool {
    // An editor's copy may outlive the file that it was made from.
    !matches("{*.swp,.ipynb_checkpoints}", name)
        && (is_sure_product_file(name) || is_tools_folder(name))
}

/// Whether people write files with such a name too, so that one may be mistaken for a product.
pub fn may_be_written_by_hand(name: &str) -> bool {
    matches(DOUBTFUL_PRODUCT_FILES, name)
        || (is_hand_written(name) && !matches("*.{js,mjs,d.ts}", name))
}

/// Whether it is data, a document or a credential, which no build makes again wherever it lies.
pub(crate) fn is_irreplaceable(name: &str) -> bool {
    is_database(name)
        || matches(DATA_FILES, name)
        || matches(DOCUMENTS, name)
        || is_credential_name(name)
}

pub(crate) fn is_hand_written(name: &str) -> bool {
    matches(HAND_WRITTEN, name)
}

pub(crate) fn is_product_file(name: &str) -> bool {
    matches(SURE_PRODUCT_FILES, name)
        || is_lock_file(name)
        || (matches(PRODUCT_FILES, name) && !is_data(name) && !is_credential_name(name))
}

/// Whether a file of this name holds credentials.
pub fn is_credential_name(name: &str) -> bool {
    matches(CREDENTIALS, name) && !matches(NOT_SECRET, name)
}

pub(crate) fn is_database(name: &str) -> bool {
    matches(DATABASES, name) && !matches(SURE_PRODUCT_FILES, name)
}

/// Whether the name alone says that the file is data.
fn is_data(name: &str) -> bool {
    is_database(name) || matches(DATA_FILES, name) || matches(TABLES, name)
}

pub(crate) fn is_throwaway(name: &str) -> bool {
    matches(THROWAWAY_NAMES, name)
}

/// Whether it is data, and is not named as a trial's output is.
pub(crate) fn is_lasting_data(name: &str) -> bool {
    is_data(name) && !is_throwaway(name)
}

/// Whether a file that exists, and that git does not hold, is worth keeping for its name.
pub(crate) fn is_precious(name: &str) -> bool {
    is_data(name) || is_credential_name(name) || matches(RECORDS, name)
}

/// Whether one name may be that of a backup of the other, as `app.bak` and `app.db.1` are of `app.db`.
pub(crate) fn share_a_stem(one: &str, other: &str) -> bool {
    let stem = |name: &str| {
        name.char_indices().skip(1).find(|&(_, c)| c == '.').map_or(name.len(), |(at, _)| at)
    };
    one.starts_with(&other[..stem(other)]) || other.starts_with(&one[..stem(one)])
}

pub(crate) fn is_source_file(name: &str) -> bool {
    matches(SOURCE_FILES, name)
}
