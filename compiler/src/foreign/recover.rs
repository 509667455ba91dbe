//! Recovers from the Python source what tt-lang's MLIR no longer says.
//!
//! tt-lang locates a `for` at its thread's `def` and a whole fused group at its store, and drops
//! most signposts.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use ruff_python_ast::visitor::{Visitor, walk_expr};
use ruff_python_ast::{Expr, Stmt, StmtFunctionDef};
use ruff_text_size::Ranged;
use ttl_formats::site_map::{InseparableSignpost, LineRange, Silence};

use crate::mlir::{Builder, Op, OpName, Place};
use crate::outline::{Outline, each_statement};
use crate::silence::Silences;
use crate::source::{Position, Source};

pub struct Recovered {
    pub outline: Outline,
    pub silences: Silences,
    /// The signposts with a part of a fused group inside them, and a part outside.
    pub cut_signposts: Vec<InseparableSignpost>,
    pub has_source: bool,
}

/// tt-lang counts columns from the thread's `def`, not from the start of the line.
pub fn columns(function: Op, source: &Source<'_>) {
    let Some(Place { start, .. }) = function.place() else { return };
    let header = source.text_from(Position { column: 1, ..start });
    let indentation = (header.len() - header.trim_start().len()) as u32;
    for op in function.walk() {
        if let Some(mut place) = op.place() {
            place.start.column = place.start.column.saturating_add(indentation);
            place.end.column = place.end.column.saturating_add(indentation);
            Builder::before(op).at(source.path, place).relocate(op);
        }
    }
}

/// The name of the function that defines a thread.
pub fn operation(function: Op, source: &Source<'_>) -> Option<String> {
    let (line, mut around) = (function.place()?.line(), None);
    each_statement(&source.module.body, |statement| {
        if let Some(found) = statement.as_function_def_stmt()
            && (source.line_of(found.name.end()) + 1..=source.line_of(found.end())).contains(&line)
        {
            around = Some(found.name.to_string());
        }
    });
    around
}

pub fn thread(function: Op, source: &Source<'_>) -> Recovered {
    let name = function.text("sym_name");
    let lines: BTreeSet<u32> =
        function.walk().into_iter().filter_map(Op::place).map(Place::line).collect();
    let first = function.place().map_or(0, Place::line);
    let mut definition = None;
    each_statement(&source.module.body, |statement| {
        let covers = |found: &&StmtFunctionDef| {
            (source.line_of(found.start())..=source.line_of(found.end())).contains(&first)
        };
        definition = statement
            .as_function_def_stmt()
            .filter(|found| found.name.as_str() == name)
            .filter(covers)
            .or(definition);
    });
    let Some(definition) = definition else {
        let outline = Outline::empty(
            name,
            source.index,
            LineRange { first, last: lines.last().copied().unwrap_or(first) },
        );
        return Recovered {
            outline,
            silences: Silences::default(),
            cut_signposts: Vec::new(),
            has_source: false,
        };
    };
    for op in function
        .walk()
        .into_iter()
        .filter(|op| op.place().is_some_and(|place| place.line() == first))
    {
        Builder::before(op).nowhere().relocate(op);
    }
    let mut outline = Outline::new(source, definition);
    outline.find_regions(source, definition);
    locate_loops(function, source, definition);
    let has_code = |first: u32| {
        lines
            .range(first..=outline.statements.get(&first).copied().unwrap_or(first))
            .next()
            .is_some()
    };
    let (reasons, fused_blocks) = explain(source, definition, has_code);
    let mut cut_signposts = Vec::new();
    outline.regions.retain(|region| {
        let is_inside = |line: &u32| (region.line..=region.end.line).contains(line);
        let cut = fused_blocks.iter().find(|(line, store)| is_inside(line) != is_inside(store));
        cut_signposts.extend(cut.map(|(_, &fused_into)| InseparableSignpost {
            name: region.name.clone(),
            line: region.line,
            fused_into,
        }));
        cut.is_none()
    });
    Recovered { outline, silences: Silences::given(reasons), cut_signposts, has_source: true }
}

/// Gives each of the program's loops the innermost unclaimed `for` that holds all of its body.
fn locate_loops(function: Op, source: &Source<'_>, definition: &StmtFunctionDef) {
    let mut statements = Vec::new();
    each_statement(&definition.body, |statement| {
        let range = statement.is_for_stmt().then(|| statement.range());
        statements.extend(
            range.map(|range| (source.position(range.start()), source.position(range.end()))),
        );
    });
    for op in
        function.find_all(OpName::EmitcFor).into_iter().rev().filter(|op| op.place().is_none())
    {
        let inner: Vec<_> = op.walk().into_iter().filter_map(Op::place).collect();
        let holds = |&&(start, end): &&_| {
            inner.iter().all(|place| start < place.start && place.start < end)
        };
        if let Some(&(start, _)) = statements.iter().rfind(holds).filter(|_| !inner.is_empty()) {
            Builder::before(op)
                .at(source.path, Place { start, end: start, instance: 0 })
                .relocate(op);
        }
    }
}

/// The names that an expression reads, and whether it calls a function of `ttl.math`.
#[derive(Default)]
struct Reads<'a> {
    names: HashSet<&'a str>,
    makes_block: bool,
}

impl<'a> Visitor<'a> for Reads<'a> {
    fn visit_expr(&mut self, expression: &'a Expr) {
        match expression {
            Expr::Name(name) => self.names.extend(Some(name.id.as_str())),
            Expr::Attribute(attribute) => {
                self.makes_block |= matches!(attribute.attr.as_str(), "math" | "wait" | "reserve")
            }
            _ => {}
        }
        walk_expr(self, expression);
    }
}

/// One statement's header: its line, the name that it assigns, and what it reads.
struct Step<'a> {
    line: u32,
    assigns: Option<&'a str>,
    reads: Reads<'a>,
    is_call: bool,
}

fn steps<'a>(source: &Source<'_>, definition: &'a StmtFunctionDef) -> Vec<Step<'a>> {
    let mut steps = Vec::new();
    each_statement(&definition.body, |statement| {
        let name = |target: &'a Expr| target.as_name_expr().map(|name| name.id.as_str());
        let parts: Vec<(Option<&str>, &Expr)> = match statement {
            Stmt::Assign(assignment) => vec![(name(&assignment.targets[0]), &assignment.value)],
            Stmt::AugAssign(assignment) => vec![(None, &assignment.value)],
            Stmt::Expr(line) => vec![(None, &line.value)],
            Stmt::If(branch) => vec![(None, &branch.test)],
            Stmt::For(each) => vec![(None, &each.iter)],
            Stmt::With(with) => with
                .items
                .iter()
                .map(|item| (item.optional_vars.as_deref().and_then(name), &item.context_expr))
                .collect(),
            _ => Vec::new(),
        };
        for (assigns, value) in parts {
            let mut reads = Reads::default();
            reads.visit_expr(value);
            let start = if statement.is_with_stmt() { value.start() } else { statement.start() };
            steps.push(Step {
                line: source.line_of(start),
                assigns,
                reads,
                is_call: statement.is_expr_stmt(),
            });
        }
    });
    steps
}

/// Why each line without code has none; and for those that compute blocks, the line of their store.
fn explain(
    source: &Source<'_>,
    definition: &StmtFunctionDef,
    has_code: impl Fn(u32) -> bool,
) -> (BTreeMap<u32, Silence>, BTreeMap<u32, u32>) {
    let steps = steps(source, definition);
    let (mut reasons, mut fused_blocks, mut blocks) =
        (BTreeMap::new(), BTreeMap::new(), HashSet::new());
    for (index, step) in steps.iter().enumerate() {
        let is_block = step.reads.makes_block || !step.reads.names.is_disjoint(&blocks);
        blocks.extend(step.assigns.filter(|_| is_block));
        if has_code(step.line) {
            continue;
        }
        let mut carriers: HashSet<_> = step.assigns.into_iter().collect();
        let user = steps[index + 1..].iter().find(|later| {
            let reads = !later.reads.names.is_disjoint(&carriers);
            carriers.extend(later.assigns.filter(|_| reads));
            reads && has_code(later.line)
        });
        let earlier = steps[..index].iter().rfind(|earlier| has_code(earlier.line));
        let reason = match (user, earlier) {
            (Some(user), _) if !step.reads.names.is_empty() => Silence::FusedInto(user.line),
            // tt-lang keeps one barrier for several waits in a row.
            (None, Some(earlier)) if step.is_call && step.reads.makes_block => {
                Silence::MergedInto(earlier.line)
            }
            (None, _) if is_block => Silence::Dead,
            _ => Silence::Constant,
        };
        fused_blocks.extend(user.filter(|_| is_block).map(|user| (step.line, user.line)));
        reasons.insert(step.line, reason);
    }
    (reasons, fused_blocks)
}
