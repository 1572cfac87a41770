//! Masks bytes whole and as a stream, which must agree wherever the stream is cut.
#![no_main]

use handrail_redact::Redactor;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let redactor = Redactor::new();
    let whole = redactor.bytes(bytes).value;
    let mut stream = redactor.stream();
    let mut streamed = Vec::new();
    let size = usize::from(bytes.first().unwrap_or(&0) % 16) + 1;
    for piece in bytes.chunks(size) {
        stream.push(piece, &mut streamed);
    }
    stream.finish(&mut streamed);
    assert_eq!(whole.escape_ascii().to_string(), streamed.escape_ascii().to_string());
    redactor.text(&String::from_utf8_lossy(bytes));
});
