/// What a host's settings say about an installed Handrail.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Examination {
    /// The program and arguments that the host would run before a call.
    pub hook: Vec<String>,
    /// A call event in the host's format that runs `vim` in a new session, for probing the hook.
    pub probe: String,
    /// What would keep the guard from working.
    pub problems: Vec<Diagnosis>,
}

/// Something that keeps the guard from working.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Diagnosis {
    /// What is wrong, as a sentence.
    pub problem: String,
    /// What to do about it, as a sentence.
    pub mend: String,
}

impl Diagnosis {
    /// A problem and its mend.
    pub fn new(problem: impl Into<String>, mend: impl Into<String>) -> Self {
        Self { problem: problem.into(), mend: mend.into() }
    }
}
