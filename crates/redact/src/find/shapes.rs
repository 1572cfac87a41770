//! The tokens that are known by their form. `tests/redact/tokens.rs` has samples of each.

use super::token::{
    Alphabet::{self, Alphanumeric, Base64, Crypt, Dotted, Hex, Path, Unreserved, Upper, UrlSafe},
    Form::{self, AfterAnchor, Distinct, Hash, Infix, Random, Signed, Uuid},
    Shape,
};

const ANY: usize = usize::MAX;

const fn shape(
    anchor: &'static str,
    alphabet: Alphabet,
    length: (usize, usize),
    form: Form,
) -> Shape {
    Shape { anchor, alphabet, length, form }
}

/// An anchor has at least three bytes.
#[rustfmt::skip]
pub(crate) const SHAPES: &[Shape] = &[
    shape("ops_eyJ", Base64, (100, ANY), Distinct),                // 1Password service account
    shape("p8e-", Alphanumeric, (32, 32), Distinct),               // Adobe client secret
    shape("AGE-SECRET-KEY-1", Upper, (58, 58), Distinct),          // age identity
    shape("AVNS_", UrlSafe, (16, ANY), Distinct),                  // Aiven password
    shape("LTAI", Alphanumeric, (16, 20), Distinct),               // Alibaba Cloud access key
    shape("AKCp", Alphanumeric, (69, 69), Distinct),               // Artifactory API key
    shape("cmVmdGtu", Alphanumeric, (56, 56), Distinct),           // Artifactory reference token
    shape("ATATT3", UrlSafe, (100, ANY), Distinct),                // Atlassian API token
    shape("ATCTT3", UrlSafe, (100, ANY), Distinct),                // Atlassian access token
    shape("AKIA", Upper, (16, 16), Distinct),                      // AWS access key
    shape("ASIA", Upper, (16, 16), Distinct),                      // AWS temporary access key
    shape("ABSK", Base64, (100, ANY), Random),                     // AWS Bedrock key
    shape("IQoJb3JpZ2lu", Base64, (100, ANY), Distinct),           // AWS session token
    shape("8Q~", Unreserved, (31, 34), Infix(3)),                  // Azure client secret
    shape("JQQJ99", Alphanumeric, (20, 30), Infix(32)),            // Azure service key
    shape("bce-v3/", Path, (40, ANY), Distinct),                   // Baidu Qianfan
    shape("LS0tLS1CRUdJTiBQUklWQVRFIEtFW", Base64, (40, ANY), Distinct), // Base64 of a PKCS #8 private key
    shape("LS0tLS1CRUdJTiBFQyBQUklWQVRFI", Base64, (40, ANY), Distinct), // Base64 of an EC private key
    shape("LS0tLS1CRUdJTiBPUEVOU1NIIFBSSVZBVEU", Base64, (40, ANY), Distinct), // Base64 of an OpenSSH private key
    shape("LS0tLS1CRUdJTiBSU0EgUFJJVkFURS", Base64, (40, ANY), Distinct), // Base64 of an RSA private key
    shape("ATBB", Alphanumeric, (32, 32), Distinct),               // Bitbucket app password
    shape("xkeysib-", UrlSafe, (64, ANY), Distinct),               // Brevo
    shape("bkua_", Alphanumeric, (40, ANY), Distinct),             // Buildkite
    shape("csk-", Alphanumeric, (40, ANY), Random),                // Cerebras
    shape("CCIPAT_", UrlSafe, (40, ANY), Distinct),                // CircleCI
    shape("CLOJARS_", Hex, (60, 60), Distinct),                    // Clojars
    shape("eyJhIjoi", Base64, (100, ANY), Distinct),               // Cloudflare tunnel
    shape("cfut_", Alphanumeric, (40, ANY), Distinct),             // Cloudflare user token
    shape("cfat_", Alphanumeric, (40, ANY), Distinct),             // Cloudflare account token
    shape("pat_", Alphanumeric, (60, ANY), Random),                // Coze
    shape("cio", Alphanumeric, (32, 32), Random),                  // crates.io
    shape("dapi", Hex, (32, 32), Distinct),                        // Databricks
    shape("dop_v1_", Hex, (64, 64), Distinct),                     // DigitalOcean personal token
    shape("doo_v1_", Hex, (64, 64), Distinct),                     // DigitalOcean OAuth token
    shape("dor_v1_", Hex, (64, 64), Distinct),                     // DigitalOcean refresh token
    shape("SEC", Hex, (64, 64), Distinct),                         // DingTalk signing secret
    shape("discord.com/api/webhooks/", Path, (60, ANY), AfterAnchor), // Discord webhook
    shape("dckr_pat_", UrlSafe, (24, ANY), Distinct),              // Docker Hub personal token
    shape("dckr_oat_", UrlSafe, (24, ANY), Distinct),              // Docker Hub organisation token
    shape("dp.pt.", Alphanumeric, (40, ANY), Distinct),            // Doppler personal token
    shape("dp.st.", Dotted, (40, ANY), Distinct),                  // Doppler service token
    shape("sl.", Dotted, (130, ANY), Random),                      // Dropbox
    shape("dt0c01.", Dotted, (80, ANY), Distinct),                 // Dynatrace
    shape("sk_", Alphanumeric, (32, ANY), Random),                 // ElevenLabs and kin
    shape("/bot/v2/hook/", UrlSafe, (36, 36), AfterAnchor),        // Feishu webhook
    shape("figd_", UrlSafe, (40, ANY), Distinct),                  // Figma
    shape("fm2_", Base64, (100, ANY), Distinct),                   // Fly.io
    shape("fo1_", UrlSafe, (43, 43), Random),                      // Fly.io personal token
    shape("ghp_", Alphanumeric, (20, ANY), Distinct),              // GitHub personal token
    shape("gho_", Alphanumeric, (20, ANY), Distinct),              // GitHub OAuth token
    shape("ghu_", Alphanumeric, (20, ANY), Distinct),              // GitHub user token
    shape("ghs_", Dotted, (20, ANY), Distinct),                    // GitHub installation token
    shape("ghr_", Alphanumeric, (20, ANY), Distinct),              // GitHub refresh token
    shape("github_pat_", UrlSafe, (20, ANY), Distinct),            // GitHub fine-grained token
    shape("glft-", UrlSafe, (20, ANY), Distinct),                  // GitLab feed token
    shape("glpat-", Dotted, (20, ANY), Distinct),                  // GitLab personal token
    shape("gldt-", UrlSafe, (20, ANY), Distinct),                  // GitLab deploy token
    shape("glrt-", Dotted, (20, ANY), Distinct),                   // GitLab runner token
    shape("glptt-", UrlSafe, (20, ANY), Distinct),                 // GitLab trigger token
    shape("glcbt-", Dotted, (20, ANY), Distinct),                  // GitLab job token
    shape("gloas-", UrlSafe, (40, ANY), Distinct),                 // GitLab OAuth secret
    shape("glagent-", UrlSafe, (40, ANY), Distinct),               // GitLab agent token
    shape("AIza", UrlSafe, (30, 40), Distinct),                    // Google API key
    shape("GOCSPX-", UrlSafe, (24, ANY), Distinct),                // Google OAuth client secret
    shape("ya29.", Dotted, (20, ANY), Distinct),                   // Google OAuth access token
    shape("1//0", UrlSafe, (40, ANY), Random),                     // Google OAuth refresh token
    shape("AQ.Ab8", UrlSafe, (40, ANY), Distinct),                 // Google API key, bound to an account
    shape("glc_", Base64, (32, ANY), Random),                      // Grafana Cloud
    shape("glsa_", UrlSafe, (40, ANY), Distinct),                  // Grafana service account
    shape("gsk_", Alphanumeric, (40, ANY), Distinct),              // Groq
    shape(".atlasv1.", UrlSafe, (60, ANY), Infix(14)),             // HashiCorp Terraform
    shape("hvr.", UrlSafe, (24, ANY), Random),                     // HashiCorp Vault recovery token
    shape("hvs.", UrlSafe, (24, ANY), Random),                     // HashiCorp Vault service token
    shape("hvb.", UrlSafe, (24, ANY), Random),                     // HashiCorp Vault batch token
    shape("HRKU-", UrlSafe, (36, ANY), Distinct),                  // Heroku
    shape("pat-na1-", UrlSafe, (36, 36), Distinct),                // HubSpot
    shape("hf_", Alphanumeric, (30, 40), Random),                  // Hugging Face
    shape("jina_", UrlSafe, (50, ANY), Random),                    // Jina
    shape("eyJ", Dotted, (30, ANY), Signed),                       // JSON Web Token
    shape("lsv2_", UrlSafe, (40, ANY), Distinct),                  // LangSmith
    shape("lin_api_", Alphanumeric, (40, ANY), Distinct),          // Linear
    shape("lin_oauth_", Alphanumeric, (40, ANY), Distinct),        // Linear OAuth token
    shape("key-", Hex, (32, 32), Distinct),                        // Mailgun
    shape("sk.eyJ", Dotted, (40, ANY), Distinct),                  // Mapbox secret token
    shape("ms-", UrlSafe, (36, 36), Uuid),                         // ModelScope
    shape("napi_", Alphanumeric, (50, ANY), Random),               // Neon API key
    shape("npg_", Alphanumeric, (12, ANY), Random),                // Neon password
    shape("nfp_", Alphanumeric, (36, ANY), Distinct),              // Netlify
    shape("NRAK-", Upper, (27, 27), Distinct),                     // New Relic
    shape("ntn_", Alphanumeric, (40, ANY), Distinct),              // Notion
    shape("secret_", Alphanumeric, (43, 43), Random),              // Notion, before 2024
    shape("npm_", Alphanumeric, (36, ANY), Distinct),              // npm
    shape("oy2", Alphanumeric, (43, 43), Random),                  // NuGet
    shape("nvapi-", UrlSafe, (60, ANY), Distinct),                 // NVIDIA
    shape("sk-", UrlSafe, (16, ANY), Random),                      // OpenAI, Anthropic, OpenRouter, DeepSeek and kin
    shape("$2a$", Crypt, (56, 56), Hash),                          // Password hash: bcrypt
    shape("$2b$", Crypt, (56, 56), Hash),                          // Password hash: bcrypt
    shape("$2y$", Crypt, (56, 56), Hash),                          // Password hash: bcrypt
    shape("$5$", Crypt, (44, ANY), Hash),                          // Password hash: SHA-256
    shape("$6$", Crypt, (60, ANY), Hash),                          // Password hash: SHA-512
    shape("$y$", Crypt, (50, ANY), Hash),                          // Password hash: yescrypt
    shape("$apr1$", Crypt, (24, ANY), Hash),                       // Password hash: Apache
    shape("$argon2", Crypt, (50, ANY), Hash),                      // Password hash: Argon2
    shape("pplx-", Alphanumeric, (40, ANY), Distinct),             // Perplexity
    shape("pcsk_", UrlSafe, (50, ANY), Distinct),                  // Pinecone
    shape("pscale_pw_", Dotted, (32, ANY), Distinct),              // PlanetScale password
    shape("pscale_tkn_", Dotted, (32, ANY), Distinct),             // PlanetScale token
    shape("phx_", Alphanumeric, (40, ANY), Distinct),              // PostHog
    shape("PMAK-", UrlSafe, (50, ANY), Distinct),                  // Postman
    shape("pul-", Hex, (40, 40), Distinct),                        // Pulumi
    shape("pypi-AgE", UrlSafe, (50, ANY), Distinct),               // PyPI
    shape("rnd_", Alphanumeric, (28, 32), Random),                 // Render
    shape("r8_", Alphanumeric, (37, 40), Random),                  // Replicate
    shape("rubygems_", Hex, (48, 48), Distinct),                   // RubyGems
    shape("SG.", Dotted, (40, ANY), Random),                       // SendGrid
    shape("sntrys_", Base64, (60, ANY), Distinct),                 // Sentry organisation token
    shape("sntryu_", Hex, (64, 64), Distinct),                     // Sentry user token
    shape("SCT", Alphanumeric, (28, 34), Random),                  // ServerChan
    shape("shpat_", Hex, (32, 32), Distinct),                      // Shopify access token
    shape("shpca_", Hex, (32, 32), Distinct),                      // Shopify custom app token
    shape("shppa_", Hex, (32, 32), Distinct),                      // Shopify private app token
    shape("shpss_", Hex, (32, 32), Distinct),                      // Shopify shared secret
    shape("xapp-", UrlSafe, (30, ANY), Random),                    // Slack app token
    shape("xoxb-", UrlSafe, (15, ANY), Distinct),                  // Slack bot token
    shape("xoxd-", Base64, (40, ANY), Distinct),                   // Slack cookie
    shape("xoxp-", UrlSafe, (15, ANY), Distinct),                  // Slack user token
    shape("xoxa-", UrlSafe, (15, ANY), Distinct),                  // Slack workspace token
    shape("xoxr-", UrlSafe, (15, ANY), Distinct),                  // Slack refresh token
    shape("xoxe-", UrlSafe, (15, ANY), Distinct),                  // Slack rotating token
    shape("xoxs-", UrlSafe, (15, ANY), Distinct),                  // Slack session token
    shape("xoxc-", UrlSafe, (15, ANY), Distinct),                  // Slack client token
    shape("hooks.slack.com/services/", Path, (30, ANY), AfterAnchor), // Slack webhook
    shape("squ_", Hex, (40, 40), Distinct),                        // SonarQube user token
    shape("sqp_", Hex, (40, 40), Distinct),                        // SonarQube project token
    shape("sq0atp-", UrlSafe, (22, ANY), Distinct),                // Square access token
    shape("sq0csp-", UrlSafe, (40, ANY), Distinct),                // Square secret
    shape("sk_live_", Alphanumeric, (16, ANY), Distinct),          // Stripe live key
    shape("sk_test_", Alphanumeric, (16, ANY), Distinct),          // Stripe test key
    shape("rk_live_", Alphanumeric, (16, ANY), Distinct),          // Stripe restricted live key
    shape("rk_test_", Alphanumeric, (16, ANY), Distinct),          // Stripe restricted test key
    shape("whsec_", Base64, (24, ANY), Distinct),                  // Stripe webhook secret
    shape("sbp_", Hex, (40, 40), Distinct),                        // Supabase personal token
    shape("sb_secret_", UrlSafe, (24, ANY), Distinct),             // Supabase secret key
    shape("tskey-", UrlSafe, (24, ANY), Random),                   // Tailscale
    shape("tvly-", UrlSafe, (32, ANY), Distinct),                  // Tavily
    shape(":AA", UrlSafe, (32, 34), Infix(8)),                     // Telegram bot token
    shape("AKID", Alphanumeric, (32, 32), Distinct),               // Tencent Cloud access key
    shape("tgp_v1_", UrlSafe, (40, ANY), Distinct),                // Together
    shape("vcp_", Alphanumeric, (40, ANY), Distinct),              // Vercel token
    shape("vck_", Alphanumeric, (40, ANY), Distinct),              // Vercel API key
    shape("AKLT", Alphanumeric, (40, ANY), Distinct),              // Volcengine access key
    shape("wandb_v1_", UrlSafe, (60, ANY), Distinct),              // Weights & Biases
    shape("xai-", Alphanumeric, (60, ANY), Distinct),              // xAI
];
