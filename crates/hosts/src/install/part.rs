use std::path::Path;

use super::{Error, Examination, Plan, Setup};

/// One thing that Handrail has in a host's settings, such as its hooks or its server's entry.
pub trait Part {
    /// Plans to add it, or to bring it up to date.
    fn install(&self, setup: &Setup, plan: &mut Plan) -> Result<(), Error>;

    /// Plans to take it out.
    fn uninstall(&self, setup: &Setup, plan: &mut Plan) -> Result<(), Error>;

    /// Reads it as the host would, and adds its state to what has been `found`.
    fn examine(&self, _setup: &Setup, _found: &mut Examination) -> Result<(), Error> {
        Ok(())
    }

    /// The file that lists the host's MCP servers, if the part is in it.
    fn server_list(&self) -> Option<&Path> {
        None
    }
}

/// All that Handrail has in one host. The parts are installed in order, and taken out in reverse.
pub struct Parts(pub(super) Vec<Box<dyn Part>>);

impl Parts {
    /// Begins with the part through which the host calls Handrail, which finds [`Examination::hook`].
    pub fn new(hook: impl Part + 'static) -> Self {
        Self(vec![Box::new(hook)])
    }

    pub fn and(mut self, part: impl Part + 'static) -> Self {
        self.0.push(Box::new(part));
        self
    }
}
