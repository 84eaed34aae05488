//! The TOML file of `--lines`: a template for each kind of line.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::Range;

use pubsub_proto::event::BadLine;
use pubsub_proto::wording::{LineKind, Wording, field_list};
use strum::IntoEnumIterator;
use toml::Spanned;

/// Our own wording, as a file for users to edit.
pub fn default_text() -> String {
    let mut text =
        "# A template for each kind of line. Fields that a template leaves out are not checked,\n\
                    # and an empty template means no line. Write {{ and }} for a brace.\n"
            .to_owned();
    for kind in LineKind::iter() {
        let _ = writeln!(
            text,
            "\n# {}\n{} = {:?}",
            field_list(kind),
            <&str>::from(kind),
            kind.default_template()
        );
    }
    text
}

/// Reads a file. A kind that it leaves out keeps our wording, except that `published_to_nobody`
/// follows `published`.
pub fn parse(text: &str) -> Result<Wording, Box<BadLine>> {
    let templates: BTreeMap<Spanned<String>, Spanned<String>> =
        toml::from_str(text).map_err(|error| {
            let fix = "write `kind = \"template\"` in UTF-8, as `pubsub lines` does";
            refusal(text, error.span().unwrap_or(0..0), error.message().to_owned(), fix.to_owned())
        })?;
    let mut wording = Wording::default();
    // In the map's order `published_to_nobody` comes after `published`, and so overrides it.
    for (name, template) in &templates {
        let kind: LineKind = name.get_ref().parse().map_err(|_| {
            let kinds = LineKind::iter().map(<&str>::from).collect::<Vec<_>>().join(", ");
            refusal(
                text,
                name.span(),
                format!("`{name}` is not a kind of line"),
                format!("the kinds are {kinds}"),
            )
        })?;
        for kind in [kind]
            .into_iter()
            .chain((kind == LineKind::Published).then_some(LineKind::PublishedToNobody))
        {
            let fix = || "`pubsub lines` shows each template with its fields".to_owned();
            wording
                .set(kind, template.get_ref())
                .map_err(|error| refusal(text, template.span(), error.to_string(), fix()))?;
        }
    }
    Ok(wording)
}

fn refusal(text: &str, span: Range<usize>, cause: String, fix: String) -> Box<BadLine> {
    let before = text.get(..span.start).unwrap_or(text);
    let start = before.rfind('\n').map_or(0, |end| end + 1);
    let (number, line) =
        (before.matches('\n').count() as u64 + 1, text[start..].lines().next().unwrap_or_default());
    Box::new(BadLine::new(number, line, span.start - start..span.end - start, cause, fix))
}
