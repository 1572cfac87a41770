//! Small operations on byte strings.

/// Positions in a text.
pub(crate) type Span = std::ops::Range<usize>;

/// A set of bytes that is tested with one look-up.
pub(crate) struct ByteSet([bool; 256]);

impl ByteSet {
    pub(crate) const fn new(members: &[u8]) -> Self {
        Self([false; 256]).with(members)
    }

    pub(crate) const fn alphanumeric_and(others: &[u8]) -> Self {
        Self::new(b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz").with(others)
    }

    pub(crate) const fn and_non_ascii(mut self) -> Self {
        let mut byte = 0x80;
        while byte < self.0.len() {
            self.0[byte] = true;
            byte += 1;
        }
        self
    }

    const fn with(mut self, mut members: &[u8]) -> Self {
        while let [member, rest @ ..] = members {
            self.0[*member as usize] = true;
            members = rest;
        }
        self
    }

    pub(crate) fn has(&self, byte: u8) -> bool {
        self.0[usize::from(byte)]
    }
}

pub(crate) static WORD: ByteSet = ByteSet::alphanumeric_and(b"_");
pub(crate) static BASE64: ByteSet = ByteSet::alphanumeric_and(b"+/=");
pub(crate) static DOTTED: ByteSet = ByteSet::alphanumeric_and(b"_-.");

pub(crate) fn is_word(byte: u8) -> bool {
    WORD.has(byte)
}

/// Whether `byte` can be part of the name of a variable, a field or an option.
pub(crate) fn is_name_byte(byte: u8) -> bool {
    DOTTED.has(byte)
}

pub(crate) fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

pub(crate) fn is_quote(byte: u8) -> bool {
    matches!(byte, b'"' | b'\'' | b'`')
}

pub(crate) fn is_base64(byte: u8) -> bool {
    BASE64.has(byte)
}

/// A bit for each of 64 positions at which a condition `holds`, found without a branch.
#[inline]
pub(crate) fn bits(holds: impl Fn(usize) -> bool) -> u64 {
    /// Multiplying by it moves the lowest bit of each byte into the highest byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let mut flags = [0; 64];
    for (position, flag) in flags.iter_mut().enumerate() {
        *flag = u8::from(holds(position));
    }
    let (words, _) = std::hint::black_box(&flags).as_chunks::<8>();
    let gather = |word: &[u8; 8]| u64::from_le_bytes(*word).wrapping_mul(GATHER) >> 56;
    words.iter().rev().fold(0, |bits, word| bits << 8 | gather(word))
}

/// The positions of the `bits` that are set, from the lowest.
pub(crate) fn positions(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (bits != 0).then_some(bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        position
    })
}

/// What the matchers ask of a byte string. No position is out of range.
pub(crate) trait Bytes {
    /// The byte at `index`, or 0.
    fn at(&self, index: usize) -> u8;
    /// The byte before `index`, or 0.
    fn before(&self, index: usize) -> u8;
    /// Everything from `index` on.
    fn rest(&self, index: usize) -> &[u8];
    /// The first `length` bytes at most.
    fn head(&self, length: usize) -> &[u8];
    /// Where the run of `class` bytes that starts at `index` ends.
    fn skip(&self, index: usize, class: impl Fn(u8) -> bool) -> usize;
    /// Where the run of `class` bytes that ends at `index` starts.
    fn skip_back(&self, index: usize, class: impl Fn(u8) -> bool) -> usize;
    /// The run of `class` bytes that it starts with.
    fn leading(&self, class: impl Fn(u8) -> bool) -> &[u8];
    /// The run of `class` bytes that it ends with.
    fn trailing(&self, class: impl Fn(u8) -> bool) -> &[u8];
    fn has(&self, needle: &str) -> bool;
    fn find(&self, needle: &str) -> Option<usize>;
    fn has_any(&self, bytes: &[u8]) -> bool;
    fn starts_like(&self, prefix: &str) -> bool;
    fn ends_like(&self, suffix: &str) -> bool;
    /// Whether this is one of the space-separated `words`, in any case.
    fn is_one_of(&self, words: &str) -> bool;
    /// Like `skip_back`, but leaves out the tail of an escape, as `starts_word` does.
    fn word_start(&self, index: usize, class: impl Fn(u8) -> bool) -> usize;
    /// Whether no word runs into `index`. The tail of `\n`, `%3D` or an escaped colour code is no word.
    fn starts_word(&self, index: usize) -> bool;
}

impl Bytes for [u8] {
    fn at(&self, index: usize) -> u8 {
        self.get(index).copied().unwrap_or(0)
    }

    fn before(&self, index: usize) -> u8 {
        self.at(index.wrapping_sub(1))
    }

    fn rest(&self, index: usize) -> &[u8] {
        self.get(index..).unwrap_or_default()
    }

    fn head(&self, length: usize) -> &[u8] {
        self.get(..length).unwrap_or(self)
    }

    fn skip(&self, index: usize, class: impl Fn(u8) -> bool) -> usize {
        let mut end = index;
        while self.get(end).is_some_and(|&byte| class(byte)) {
            end += 1;
        }
        end
    }

    fn skip_back(&self, index: usize, class: impl Fn(u8) -> bool) -> usize {
        index - self.head(index).iter().rev().take_while(|&&byte| class(byte)).count()
    }

    fn leading(&self, class: impl Fn(u8) -> bool) -> &[u8] {
        self.head(self.skip(0, class))
    }

    fn trailing(&self, class: impl Fn(u8) -> bool) -> &[u8] {
        self.rest(self.skip_back(self.len(), class))
    }

    #[inline]
    fn has(&self, needle: &str) -> bool {
        self.find(needle).is_some()
    }

    #[inline]
    fn find(&self, needle: &str) -> Option<usize> {
        // The texts are short, so setting up a substring search would cost more than it saves.
        let needle = needle.as_bytes();
        let is_needle = |part: &[u8]| part.iter().zip(needle).all(|(one, other)| one == other);
        self.windows(needle.len()).position(is_needle)
    }

    // Inlined, the set of a constant list is made at compile time.
    #[inline]
    fn has_any(&self, bytes: &[u8]) -> bool {
        let mut set = [0_u64; 4];
        for byte in bytes {
            set[usize::from(byte / 64)] |= 1 << (byte % 64);
        }
        self.iter().any(|byte| set[usize::from(byte / 64)] >> (byte % 64) & 1 == 1)
    }

    fn starts_like(&self, prefix: &str) -> bool {
        self.head(prefix.len()).eq_ignore_ascii_case(prefix.as_bytes())
    }

    fn ends_like(&self, suffix: &str) -> bool {
        self.rest(self.len().saturating_sub(suffix.len())).eq_ignore_ascii_case(suffix.as_bytes())
    }

    fn is_one_of(&self, words: &str) -> bool {
        words.as_bytes().split(|&byte| byte == b' ').any(|word| self.eq_ignore_ascii_case(word))
    }

    fn word_start(&self, index: usize, class: impl Fn(u8) -> bool) -> usize {
        let start = self.skip_back(index, class);
        (start + 1..=index.min(start + 4))
            .find(|&it| is_word(self.before(it)) && self.starts_word(it))
            .unwrap_or(start)
    }

    fn starts_word(&self, index: usize) -> bool {
        match self.head(index) {
            [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', b'0'..=b'9', _] | [] => true,
            [code @ .., b'm'] => {
                let parameters =
                    code.skip_back(code.len(), |byte| byte.is_ascii_digit() || byte == b';');
                code[..parameters].ends_like("\\u001b[")
            }
            [.., last] => !is_word(*last),
        }
    }
}
