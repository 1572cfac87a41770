use crate::check;

/// One of each shape.
pub const TOKENS: &str = "\
    ops_eyJ{a100} p8e-{a32} AGE-SECRET-KEY-1{u58} LTAI{a16} AKCp{a69} cmVmdGtu{a56} ATATT3{a100} AKIA{u16} \
    ASIA{u16} ABSK{a100} IQoJb3JpZ2lu{a100} LS0tLS1CRUdJTiBQUklWQVRFIEtFW{a40} LS0tLS1CRUdJTiBFQyBQUklWQVRFI{a40} \
    LS0tLS1CRUdJTiBPUEVOU1NIIFBSSVZBVEU{a40} LS0tLS1CRUdJTiBSU0EgUFJJVkFURS{a40} ATBB{a32} xkeysib-{a64} \
    bkua_{a40} CCIPAT_{a40} CLOJARS_{h60} cio{a32} dapi{h32} dop_v1_{h64} doo_v1_{h64} dor_v1_{h64} \
    dckr_pat_{a36} dckr_oat_{a36} dp.pt.{a40} dp.st.{a40} sl.{a130} dt0c01.{a80} figd_{a40} fm2_{a100} ghp_{a36} \
    gho_{a36} ghu_{a36} ghs_{a36} ghr_{a36} github_pat_{a36} glpat-{a36} gldt-{a36} glrt-{a36} glptt-{a36} \
    glcbt-{a36} AIza{a30} GOCSPX-{a36} ya29.{a36} 1//0{a40} glc_{a36} glsa_{a40} gsk_{a40} {a14}.atlasv1.{a60} \
    hvs.{a36} hvb.{a36} HRKU-{a36} hf_{a30} eyJ{a20}.eyJ{a40}.{a43} lsv2_{a40} lin_api_{a40} key-{h32} \
    sk.eyJ{a40} nfp_{a36} NRAK-{u27} ntn_{a40} npm_{a36} oy2{a43} nvapi-{a60} sk-{a36} pplx-{a40} pcsk_{a50} \
    pscale_pw_{a36} pscale_tkn_{a36} PMAK-{a50} pul-{h40} pypi-AgE{a50} r8_{a37} rubygems_{h48} SG.{a40} \
    sntrys_{a60} sntryu_{h64} shpat_{h32} shpca_{h32} shpss_{h32} xapp-{a36} xoxb-{a36} xoxp-{a36} xoxa-{a36} \
    xoxr-{a36} xoxe-{a36} xoxs-{a36} xoxc-{a36} squ_{h40} sqp_{h40} sq0atp-{a36} sq0csp-{a40} sk_live_{a36} \
    sk_test_{a36} rk_live_{a36} rk_test_{a36} whsec_{a36} sbp_{h40} sb_secret_{a36} tskey-{a36} {d10}:AA{a32} \
    xai-{a60} SEC{h64} pat_{a64} secret_{a43} eyJhIjoi{a120} lin_oauth_{a64} \
    glft-{a20} shppa_{h32} hvr.{a36} fo1_{a43} xoxd-{a60} \
    AVNS_{a16} ATCTT3{a100} bce-v3/{a40} csk-{a40} cfut_{a40} cfat_{a40} sk_{a32} gloas-{a40} glagent-{a40} \
    AQ.Ab8{a40} pat-na1-{a36} jina_{a50} napi_{a50} npg_{a12} phx_{a40} rnd_{a28} SCT{a28} tvly-{a32} AKID{a32} \
    tgp_v1_{a40} vcp_{a40} vck_{a40} AKLT{a40} wandb_v1_{a60} {a3}8Q~{a34} {a52}JQQJ99{a26} \
    ms-{h8}-{h4}-{h4}-{h4}-{h12} $2b$12${a53} $6${a16}${a86} $y$j9T${a22}${a43} $apr1${a8}${a22} \
    sk-ant-api03-{a40}_{a20}-{a30}AA sk-proj-{a60} sk-or-v1-{h64} sk-{h32} xoxb-{d12}-{d13}-{a24} SG.{a22}.{a43}";

/// Each token, cut where its first random part starts.
fn prefixes() -> impl Iterator<Item = &'static str> {
    TOKENS
        .split_whitespace()
        .filter_map(|token| token.split('{').next())
        .filter(|prefix| !prefix.is_empty())
}

#[test]
fn every_shape_is_masked_wherever_it_stands() {
    for place in [
        "@",
        "use @.",
        "x=\"@\",",
        "(@)\r\n",
        r"first\n@\nlast",
        "\x1b[1;31m@\x1b[0m",
        "?q%3D@&x",
        "密钥@。",
    ] {
        check(TOKENS.split_whitespace().map(|token| place.replace('@', &format!("«{token}»"))));
    }
}

#[test]
fn a_prefix_without_a_body_stays() {
    let struck_out = "x".repeat(40);
    for body in
        ["", "{a5}", "...", "<your token>", "some_long_name_of_a_function_in_code", &struck_out]
    {
        check(prefixes().map(|prefix| format!("{prefix}{body}")));
    }
}

#[test]
fn a_shape_inside_a_word_stays() {
    check(
        TOKENS
            .split_whitespace()
            .filter(|token| !token.starts_with('{') && !token.contains("eyJ"))
            .map(|token| format!("word{token}")),
    );
}

#[test]
fn a_webhook_keeps_its_address() {
    check([
        "https://hooks.slack.com/services/«T{u8}/B{u8}/{a24}»",
        "https://hooks.slack.com/services/YOUR/WEBHOOK/URL",
        "https://discord.com/api/webhooks/«{d18}/{a68}»",
        "https://discord.com/api/webhooks/{d18}",
    ]);
}

#[test]
fn hashes_and_names_stay() {
    check([
        "commit {h40}",
        "checksum = \"{h64}\"",
        "\"integrity\": \"sha512-{b86}==\"",
        "id: {h8}-{h4}-{h4}-{h4}-{h12}",
        "sk-ecdsa-sha2-nistp256@openssh.com sk-ssh-ed25519-cert-v01@openssh.com",
        "pip install sk-learn-extras-for-everyone",
        "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5{b48} me@laptop",
        "pk_live_{a24} hf_hub_download npm_config_registry",
        "data:image/png;base64,{b20000}",
    ]);
}
