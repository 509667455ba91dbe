//! Why a program is refused, and how that is shown.

use std::fmt;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use ttl_formats::site_map::SourceFile;

use crate::source::Span;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A refusal on its way out of the compiler.
#[derive(Debug)]
pub struct Error(Box<Details>);

#[derive(Debug, Default)]
struct Details {
    message: String,
    span: Option<Span>,
    related: Option<(Span, String)>,
    help: Option<String>,
    cured_by_unrolling: bool,
    lacks_l1: bool,
}

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self(Box::new(Details { message: message.into(), ..Details::default() }))
    }

    pub fn at(span: Span, message: impl Into<String>) -> Self {
        Self::new(message).or_at(span)
    }

    /// A fault of the compiler's own.
    pub fn internal(cause: String) -> Self {
        let cause = cause.lines().next().unwrap_or_default();
        Self::new(format!("internal error in the compiler: {cause}"))
            .help("please report this with the program that shows it")
    }

    /// Gives the error a place, unless it has a more precise one already.
    pub fn or_at(mut self, span: Span) -> Self {
        self.0.span.get_or_insert(span);
        self
    }

    pub fn related(mut self, span: Span, label: impl Into<String>) -> Self {
        self.0.related = Some((span, label.into()));
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// Marks an error that would go away if a loop's variable were known at compile time.
    pub fn needs_constant(mut self) -> Self {
        self.0.cured_by_unrolling = true;
        self
    }

    pub fn is_cured_by_unrolling(&self) -> bool {
        self.0.cured_by_unrolling
    }

    /// Marks an error that would go away if the compiler's buffers were smaller.
    pub fn for_lack_of_l1(mut self) -> Self {
        self.0.lacks_l1 = true;
        self
    }

    pub fn is_for_lack_of_l1(&self) -> bool {
        self.0.lacks_l1
    }

    pub fn render(self, files: &[SourceFile]) -> Diagnostic {
        let Details { message, span, related, help, .. } = *self.0;
        let snippet = |span: Span| {
            Snippet::source(&files[span.source].text).path(&files[span.source].path).fold(true)
        };
        // A statement or call may cover many lines, and its first says enough.
        let first_line = |span: Span| {
            let range = std::ops::Range::<usize>::from(span.range);
            let text = files[span.source].text.get(range.clone()).unwrap_or_default();
            range.start..range.start + text.lines().next().map_or(0, str::len)
        };
        let mut group = Group::with_title(Level::ERROR.primary_title(&message));
        if let Some(span) = span {
            let mut main = snippet(span).annotation(AnnotationKind::Primary.span(first_line(span)));
            let mut elsewhere = None;
            if let Some((other, label)) = &related {
                let context = AnnotationKind::Context.span(first_line(*other)).label(label);
                match other.source == span.source {
                    true => main = main.annotation(context),
                    false => elsewhere = Some(snippet(*other).annotation(context)),
                }
            }
            group = group.element(main).elements(elsewhere);
        }
        let group = group.elements(help.iter().map(|help| Level::HELP.message(help)));
        Diagnostic(Renderer::plain().render(&[group]))
    }
}

/// One whole message for the user: the cause, the file, the line with a caret, and what to do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic(String);

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Diagnostic {}

/// The candidate that `name` is most likely a slip for.
pub fn closest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    candidates
        .into_iter()
        .map(|candidate| (strsim::damerau_levenshtein(name, candidate), candidate))
        .filter(|&(distance, _)| distance <= name.len() / 3)
        .min()
        .map(|(_, candidate)| candidate)
}
