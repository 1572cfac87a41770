//! Logging in, in as many steps as the server demands.

use std::sync::Arc;
use std::time::Duration;

use handrail_core::Destination;
use russh::client::{AuthResult, Handle, KeyboardInteractiveAuthResponse as Reply, Prompt};
use russh::keys::agent::AgentIdentity;
use russh::keys::{Algorithm, Certificate, HashAlg, PrivateKey, PrivateKeyWithHashAlg};
use russh::{AgentAuthError, MethodKind, Signer};

use super::credentials::{Agent, Attempt, Credentials};
use super::{Budget, Client};
use crate::{Caller, Challenge, Error, Result, Target};

pub(super) const ANSWER_TIME: Duration = Duration::from_mins(2);
const MAX_ROUNDS: usize = 10;

pub(super) struct Login<'a> {
    handle: &'a mut Handle<Client>,
    target: &'a Target,
    address: &'a Destination,
    budget: Budget,
    caller: &'a Caller,
    needed_code: bool,
    unanswered: Option<String>,
}

impl<'a> Login<'a> {
    pub fn new(
        handle: &'a mut Handle<Client>,
        target: &'a Target,
        address: &'a Destination,
        budget: Budget,
        caller: &'a Caller,
    ) -> Self {
        Self { handle, target, address, budget, caller, needed_code: false, unanswered: None }
    }

    /// Tries each credential once. Tells whether the login took a one-time answer.
    pub async fn run(mut self, mut credentials: Credentials) -> Result<bool> {
        let mut accepted: Option<Vec<MethodKind>> = None;
        while let Some(next) = credentials
            .attempts
            .iter()
            .position(|it| accepted.as_ref().is_none_or(|all| all.contains(&it.method())))
        {
            let attempt = credentials.attempts.remove(next);
            let result = match attempt.clone() {
                Attempt::Key(key, certificate) => self.key(key, certificate).await?,
                Attempt::Password(password) => {
                    let step =
                        self.handle.authenticate_password(&self.address.user, password.expose());
                    self.budget.spend(step).await?.map_err(broken)?
                }
                Attempt::Keyboard => self.keyboard().await?,
                Attempt::Agent(identity, certificate) => {
                    let Some(agent) = &mut credentials.agent else { continue };
                    let Some(result) = self.agent(agent, *identity, certificate).await? else {
                        credentials.skipped.push("the agent would not sign".into());
                        continue;
                    };
                    result
                }
            };
            match result {
                AuthResult::Success => return Ok(self.needed_code),
                // russh reports a closed connection as a failure that leaves no methods.
                AuthResult::Failure { remaining_methods, .. } if remaining_methods.is_empty() => {
                    if accepted.is_none() {
                        return Err(broken(russh::Error::Disconnect));
                    }
                    credentials.skipped.push("it hung up before everything was tried".into());
                    break;
                }
                AuthResult::Failure { remaining_methods, partial_success } => {
                    // To save a round trip, the first try is made before the server has named its
                    // methods. If it wants another method first, this one is tried again later.
                    let too_early =
                        !partial_success && !remaining_methods.contains(&attempt.method());
                    if accepted.replace(remaining_methods.to_vec()).is_none() && too_early {
                        credentials.attempts.insert(next, attempt);
                    }
                }
            }
        }
        credentials.skipped.extend(self.unanswered);
        let methods: Vec<&str> = accepted.iter().flatten().map(Into::into).collect();
        Err(Error::LoginRejected(format!(
            "the login as {} was rejected; the server accepts: {}{}",
            self.address,
            methods.join(", "),
            credentials.notes()
        )))
    }

    async fn hash_for(&mut self, algorithm: Algorithm) -> Result<Option<HashAlg>> {
        if !algorithm.is_rsa() {
            return Ok(None);
        }
        let supported = self.budget.spend(self.handle.best_supported_rsa_hash()).await?;
        Ok(supported.map_err(broken)?.flatten())
    }

    async fn key(
        &mut self,
        key: Arc<PrivateKey>,
        certificate: Option<Box<Certificate>>,
    ) -> Result<AuthResult> {
        let hash = self.hash_for(key.algorithm()).await?;
        let (user, key) = (&self.address.user, PrivateKeyWithHashAlg::new(key, hash));
        let step = async {
            match certificate {
                Some(signed) => self.handle.authenticate_openssh_cert(user, key, *signed).await,
                None => self.handle.authenticate_publickey(user, key).await,
            }
        };
        self.budget.spend(step).await?.map_err(broken)
    }

    /// `None` if the agent would not sign.
    async fn agent(
        &mut self,
        agent: &mut Agent,
        identity: AgentIdentity,
        certificate: Option<Box<Certificate>>,
    ) -> Result<Option<AuthResult>> {
        let hash = self.hash_for(identity.public_key().algorithm()).await?;
        let user = &self.address.user;
        let presented = certificate.map_or_else(|| identity.clone(), |it| (*it).into());
        let signer = &mut AgentSigner { agent, identity };
        let step = async {
            match presented {
                AgentIdentity::PublicKey { key, .. } => {
                    self.handle.authenticate_publickey_with(user, key, hash, signer).await
                }
                AgentIdentity::Certificate { certificate, .. } => {
                    self.handle.authenticate_certificate_with(user, certificate, hash, signer).await
                }
            }
        };
        Ok(self.budget.spend(step).await?.ok())
    }

    async fn keyboard(&mut self) -> Result<AuthResult> {
        let start = self.handle.authenticate_keyboard_interactive_start(&self.address.user, None);
        let mut reply = self.budget.spend(start).await?.map_err(broken)?;
        for _ in 0..MAX_ROUNDS {
            let answers = match reply {
                Reply::Success => return Ok(AuthResult::Success),
                Reply::Failure { remaining_methods, partial_success } => {
                    return Ok(AuthResult::Failure { remaining_methods, partial_success });
                }
                Reply::InfoRequest { name, instructions, prompts } => {
                    self.answer(name, instructions, prompts).await
                }
            };
            let respond = self.handle.authenticate_keyboard_interactive_respond(answers);
            reply = self.budget.spend(respond).await?.map_err(broken)?;
        }
        let address = self.address;
        Err(Error::LoginRejected(format!("the login as {address} does not stop asking questions")))
    }

    /// Answers with the password where it is asked for, and has the other questions put to a person.
    async fn answer(
        &mut self,
        title: String,
        instructions: String,
        prompts: Vec<Prompt>,
    ) -> Vec<String> {
        let password = self.target.password.as_ref();
        let known = |question: &str| {
            let password = password?.expose();
            asks_for_password(question).then(|| password.to_owned())
        };
        let all = prompts.iter().map(|prompt| prompt.prompt.as_str());
        let questions = all.clone().filter(|it| known(it).is_none()).map(String::from).collect();
        let challenge =
            Challenge { connection: self.target.name.clone(), title, instructions, questions };
        let mut given = self.ask(challenge).await.into_iter();
        all.map(|question| known(question).or_else(|| given.next()).unwrap_or_default()).collect()
    }

    async fn ask(&mut self, challenge: Challenge) -> Vec<String> {
        let Some(first) = challenge.questions.first().cloned() else {
            return Vec::new();
        };
        self.needed_code = true;
        let count = challenge.questions.len();
        if !self.target.try_keyboard {
            self.unanswered = Some(format!("it asked {first:?}, which needs tryKeyboard"));
            return Vec::new();
        }
        if let Some(prompter) = &self.caller.prompter
            && let Ok(Some(answers)) =
                tokio::time::timeout(ANSWER_TIME, prompter.ask(challenge)).await
        {
            return answers;
        }
        let Some(code) = &self.target.one_time_code else {
            self.unanswered = Some(format!("nobody answered {first:?}"));
            return Vec::new();
        };
        vec![code.expose().to_owned(); count]
    }
}

/// Signs with what the agent holds, which may be only the key of the certificate that is presented.
struct AgentSigner<'a> {
    agent: &'a mut Agent,
    identity: AgentIdentity,
}

impl Signer for AgentSigner<'_> {
    type Error = AgentAuthError;

    async fn auth_sign(
        &mut self,
        _presented: &AgentIdentity,
        hash: Option<HashAlg>,
        message: Vec<u8>,
    ) -> Result<Vec<u8>, AgentAuthError> {
        self.agent.auth_sign(&self.identity, hash, message).await
    }
}

impl Attempt {
    fn method(&self) -> MethodKind {
        match self {
            Self::Key(..) | Self::Agent(..) => MethodKind::PublicKey,
            Self::Password(_) => MethodKind::Password,
            Self::Keyboard => MethodKind::KeyboardInteractive,
        }
    }
}

fn broken(error: impl std::fmt::Display) -> Error {
    Error::Connect(format!("the connection broke during the login: {error}"))
}

/// Whether the account's own password is the answer, rather than a code or a new password.
fn asks_for_password(question: &str) -> bool {
    const OTHER_WORDS: &[&str] =
        &["otp", "totp", "oath", "code", "token", "verification", "2fa", "mfa", "new", "dynamic"];
    const OTHER_PHRASES: &[&str] =
        &["one-time", "one time", "onetime", "动态", "一次性", "验证码", "新密码"];
    let question = question.to_lowercase();
    // The account and host that a question may name say nothing about what it asks for.
    let subject = question.split(" for ").next().unwrap_or_default();
    let mut words = subject
        .split_whitespace()
        .filter(|word| !word.contains('@'))
        .flat_map(|word| word.split(|it: char| !it.is_alphanumeric()));
    (subject.contains("password") || subject.contains("密码"))
        && !OTHER_PHRASES.iter().any(|phrase| subject.contains(phrase))
        && !words.any(|word| OTHER_WORDS.contains(&word))
}

#[cfg(test)]
mod tests {
    use super::asks_for_password;

    #[test]
    fn the_password_answers_only_questions_for_it() {
        for question in [
            "Password: ",
            "(me@code.example) PASSWORD:",
            "Password for token@db:",
            "LDAP password:",
            "请输入密码:",
        ] {
            assert!(asks_for_password(question), "{question}");
        }
        for question in [
            "One-time password (OATH) for `me': ",
            "OTP Password:",
            "Verification code:",
            "New password:",
            "动态密码:",
        ] {
            assert!(!asks_for_password(question), "{question}");
        }
    }
}
