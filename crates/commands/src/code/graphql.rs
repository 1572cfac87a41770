//! Finds the GraphQL mutations that delete something large, by their names.

use super::deletes_resource;

/// What a request would delete, as a phrase to follow "it". It is a document, or JSON around one.
pub(super) fn loss(request: &str) -> Option<String> {
    let request = request.replace("\\n", " ").replace("\\t", " ");
    let is_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let mut in_mutation = false;
    let mut depth = 0_usize;
    // Each piece is a name, which may be empty, and the character after it.
    for piece in request.split_inclusive(|c| !is_name(c)) {
        let name = piece.trim_end_matches(|c| !is_name(c));
        if name == "mutation" && depth == 0 {
            in_mutation = true;
        } else if depth == 1 && deletes_resource(name) {
            return Some(format!("sends the mutation `{name}`, which deletes hosted data"));
        }
        // The mutations are the fields at the first level; arguments and results lie deeper.
        match piece.chars().last() {
            Some('{') if in_mutation => depth += 1,
            Some('(') if in_mutation => depth += 2,
            Some('}') => depth = depth.saturating_sub(1),
            Some(')') => depth = depth.saturating_sub(2),
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::loss;

    #[test]
    fn only_a_mutation_that_deletes_a_resource_is_a_loss() {
        for request in [
            r#"{"query":"mutation { volumeDelete(volumeId: \"v-12\") }"}"#,
            r#"{"query":"mutation Drop($id: ID!) {\n\tdeleteProjectV2(input: {id: $id}) { id } }"}"#,
            "mutation { first: ping second: delete_database (id: 1) }",
        ] {
            assert!(loss(request).is_some(), "{request}");
        }
        for request in [
            r#"{"query":"{ project(id: 1) { canDeleteProject } }"}"#,
            "mutation { deleteProjectCard(id: 1) { id } }",
            "mutation DeleteProject { archiveProject(id: 1) { canDeleteProject } }",
            r#"mutation { addComment(body: "mutation { volumeDelete(id: 1) }") { id } }"#,
        ] {
            assert_eq!(loss(request), None, "{request}");
        }
    }
}
