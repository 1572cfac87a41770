//! A page of a longer output, cleaned and masked as the whole would be.

use handrail_redact::Redactor;
use handrail_ssh::whole_characters;

use super::OutputSettings;

/// A part of a longer output, with some of what surrounds it.
#[derive(Clone, Copy)]
pub struct Window<'a> {
    pub before: &'a [u8],
    pub page: &'a [u8],
    pub after: &'a [u8],
    /// The program may yet finish a character that it has begun.
    pub is_growing: bool,
}

impl Window<'_> {
    /// The page as text. A secret, a character or a terminal code that straddles an edge belongs to the later page, whole.
    pub fn text(self, settings: &OutputSettings, redactor: Option<&Redactor>) -> String {
        let filtered = |bytes: &[u8], is_cut| settings.filter(redactor).apply(bytes, is_cut);
        let bytes = [self.before, self.page, self.after].concat();
        let settled = if self.is_growing { whole_characters(&bytes).len() } else { bytes.len() };
        let whole = filtered(&bytes[..settled], self.is_growing);
        let position = |offset: usize| {
            if offset >= settled {
                return whole.len();
            }
            let start = filtered(&bytes[..offset], false);
            let same = start.bytes().zip(whole.bytes()).take_while(|(a, b)| a == b).count();
            whole.floor_char_boundary(same)
        };
        let start = position(self.before.len());
        whole[start..position(self.before.len() + self.page.len()).max(start)].to_owned()
    }
}
