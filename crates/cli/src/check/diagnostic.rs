//! Shows findings the way a compiler would.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use handrail_core::{Action, Explanation};

pub fn render(command: &str, findings: &[Explanation]) -> String {
    if findings.is_empty() {
        return "pass".to_owned();
    }
    let rendered =
        findings.iter().map(|finding| Renderer::styled().render(&[group(command, finding)]));
    rendered.collect::<Vec<_>>().join("\n\n")
}

fn group<'a>(command: &'a str, finding: &'a Explanation) -> Group<'a> {
    let level = match finding.action {
        Action::Warn => Level::WARNING.with_name("warn"),
        Action::Confirm => Level::WARNING.with_name("confirm"),
        Action::Block => Level::ERROR.with_name("block"),
    };
    let span = finding.span.map(|span| span.start..span.end);
    let span = span.filter(|span| command.get(span.clone()).is_some());
    let source =
        span.map(|span| Snippet::source(command).annotation(AnnotationKind::Primary.span(span)));
    let advice = (!finding.instead.is_empty()).then(|| {
        Level::HELP.with_name("instead").message(handrail_guard::text::escaped(&finding.instead))
    });
    Group::with_title(level.primary_title(&finding.why).id(finding.rule.as_ref()))
        .elements(source)
        .elements(advice)
}
