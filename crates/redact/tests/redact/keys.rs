//! Private keys, in the ways that tools print them.

use crate::check;

fn armor(edge: &str, kind: &str) -> String {
    format!("-----{edge} {kind}-----")
}

/// A key with each line put through `layout`, which gets its number.
pub fn key(kind: &str, layout: impl Fn(usize, &str) -> String) -> String {
    let lines = [&armor("BEGIN", kind), "«MII{b61}»", "«{b64}»", "«{b10}==»", &armor("END", kind)];
    lines.iter().zip(1..).map(|(line, number)| layout(number, line)).collect()
}

#[test]
fn the_body_is_masked_and_its_surroundings_stay() {
    let layouts = [
        "@\n",
        "@\r\n",
        "    @\n",
        r"@\n",
        r"@\r\n",
        r"@\\n",
        "     #\t@\n",
        "   #→@\n",
        "#:@\n",
        "keys/a.pem-#-@\n",
        "-@\n",
        "// @\n",
        "  \"@\\n\" +\n",
        "'@',\n",
    ];
    for kind in
        ["", "RSA ", "EC ", "OPENSSH ", "ENCRYPTED "].map(|kind| format!("{kind}PRIVATE KEY"))
    {
        check(layouts.map(|layout| {
            key(&kind, |number, line| layout.replace('#', &number.to_string()).replace('@', line))
                + "done\n"
        }));
    }
}

#[test]
fn other_layouts_are_masked() {
    let (begin, end) = (armor("BEGIN", "RSA PRIVATE KEY"), armor("END", "RSA PRIVATE KEY"));
    check([
        format!(r#"{{"private_key": "{begin}\n«{{b64}}»\n«{{b20}}»\n{end}\n", "id": "7"}}"#),
        format!("KEY=\"{begin} «{{b64}} {{b64}} {{b8}}» {end}\""),
        format!("{begin}«{{b900}}»{end}"),
        format!(
            "{begin}\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,{{h32}}\n\n«{{b64}}»\n{end}\n"
        ),
        format!("{}\n\n«{{b64}}»\n«={{b4}}»\n", armor("BEGIN", "PGP PRIVATE KEY BLOCK")),
        format!("tls.key: |\n  {begin}\n  «{{b64}}»\n  {end}\n"),
        "Public-Lines: 1\n{b64}\nPrivate-Lines: 1\n«{b48}»\nPrivate-MAC: none\n".into(),
    ]);
}

#[test]
fn an_unterminated_key_ends_where_its_body_does() {
    let begin = armor("BEGIN", "PRIVATE KEY");
    check([
        format!("{begin}\n«{{b64}}»\n«{{b30}}»"),
        format!("{begin}\n«{{b64}}»\nThe output was cut.\n{{h40}}\n"),
    ]);
}

#[test]
fn public_material_and_code_about_keys_stay() {
    let (begin, end) = (armor("BEGIN", "PRIVATE KEY"), armor("END", "PRIVATE KEY"));
    check(
        ["CERTIFICATE", "PUBLIC KEY"]
            .map(|kind| key(kind, |_, line| line.replace(['«', '»'], "") + "\n")),
    );
    check([
        format!("if pem.starts_with(\"{begin}\") {{\n    return\n}}\n"),
        format!("HEADER = \"{begin}\"\nFOOTER = \"{end}\"\n"),
        format!("{begin}\n...\n{end}\n"),
        format!("/// {begin}\n///\n/// # Errors\n"),
        format!("\"{begin}\\n{{body}}\\n{end}\""),
    ]);
}

#[test]
fn a_key_is_masked_without_its_header() {
    let end = armor("END", "OPENSSH PRIVATE KEY");
    check([
        format!("«{{b70}}»\n«{{b70}}»\n«{{b22}}==»\n{end}\n"),
        format!("«{{b22}}==»\r\n{end}\r\n"),
        "«{b31}»\n«{b64}»\n«{b64}»".into(),
        "     7\t«{b64}»\n     8\t«{b64}»\n".into(),
        "   7→«{b70}»\n".into(),
        "deploy/notes.txt:7:«{b64}»\n".into(),
        "+«{b64}»\n-«{b64}»\n".into(),
    ]);
    check([
        "{h64}\n{h64}\n",
        "sha384-{b64}\n",
        "{b76}\n{b76}\n",
        "<X509Certificate>\n{b64}\n{b64}\n",
    ]);
}
