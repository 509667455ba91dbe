//! What the signpost pass needs to know about a thread's source, beside the ops' locations.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use ruff_python_ast::statement_visitor::{StatementVisitor, walk_stmt};
use ruff_python_ast::{Expr, Stmt, StmtFunctionDef, StmtWith, WithItem};
use ruff_text_size::Ranged;
use ttl_formats::site_map::LineRange;

use crate::mlir::Place;
use crate::source::{Position, Source};

/// A `with ttl.signpost(name)`: the source range that it encloses.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Region {
    pub name: String,
    pub line: u32,
    pub start: Position,
    pub end: Position,
}

impl Region {
    pub fn new(name: &str, source: &Source<'_>, item: &WithItem, with: &StmtWith) -> Self {
        // A comma would break tt-metal's table of zones, and the others the C++ string.
        let is_safe = |c: char| !c.is_control() && !matches!(c, ',' | '"' | '\\');
        Self {
            name: name.chars().map(|c| if is_safe(c) { c } else { '_' }).collect(),
            line: source.line_of(item.start()),
            start: source.position(item.end()),
            end: source.position(with.end()),
        }
    }

    pub fn contains(&self, position: Position) -> bool {
        self.start <= position && position < self.end
    }
}

#[derive(Clone)]
pub struct Outline {
    pub name: String,
    pub source: usize,
    pub lines: LineRange,
    /// The statements that a reader expects figures for, as first and last line of their header.
    pub statements: BTreeMap<u32, u32>,
    /// The lines of `for` and `while` statements. Other loops are a compiler's own.
    pub loop_lines: BTreeSet<u32>,
    /// Outer ones come before those inside them.
    pub regions: Vec<Region>,
    /// An instance of a statement in an inlined function has its call here.
    pub callers: HashMap<u32, Place>,
    /// The line of each call, with each line that it runs.
    pub calls: BTreeSet<(u32, u32)>,
    /// The places of signposts in other files, whose code belongs to the line that called it.
    pub foreign_signposts: BTreeSet<String>,
    /// A bound on the trips of each loop whose bounds are not constants.
    pub most_trips: HashMap<Place, u64>,
}

impl Outline {
    pub fn new(source: &Source<'_>, function: &StmtFunctionDef) -> Self {
        let lines = LineRange {
            first: source.line_of(function.name.start()),
            last: source.line_of(function.end()),
        };
        let mut outline = Self::empty(&function.name, source.index, lines);
        each_statement(&function.body, |statement| outline.note(source, statement));
        outline
    }

    pub fn empty(name: &str, source: usize, lines: LineRange) -> Self {
        Self {
            name: name.to_owned(),
            source,
            lines,
            statements: BTreeMap::new(),
            loop_lines: BTreeSet::new(),
            regions: Vec::new(),
            callers: HashMap::new(),
            calls: BTreeSet::new(),
            foreign_signposts: BTreeSet::new(),
            most_trips: HashMap::new(),
        }
    }

    fn note(&mut self, source: &Source<'_>, statement: &Stmt) {
        let mut add = |range: ruff_text_size::TextRange| {
            self.statements.insert(source.line_of(range.start()), source.line_of(range.end()));
        };
        match statement {
            Stmt::For(_) => {
                self.loop_lines.insert(source.line_of(statement.start()));
            }
            Stmt::While(repetition) => {
                add(repetition.test.range().cover_offset(statement.start()));
                self.loop_lines.insert(source.line_of(statement.start()));
            }
            Stmt::Match(choice) => {
                add(choice.subject.range().cover_offset(statement.start()));
                choice
                    .cases
                    .iter()
                    .for_each(|case| add(case.pattern.range().cover_offset(case.start())));
            }
            Stmt::If(branch) => {
                add(branch.test.range().cover_offset(branch.start()));
                for clause in &branch.elif_else_clauses {
                    clause
                        .test
                        .iter()
                        .for_each(|test| add(test.range().cover_offset(clause.start())));
                }
            }
            Stmt::With(with) => {
                let acquisitions = with.items.iter().filter(|item| signpost_call(item).is_none());
                acquisitions.for_each(|item| add(item.range()));
            }
            Stmt::Expr(line) if line.value.is_literal_expr() => {}
            Stmt::FunctionDef(_) | Stmt::Pass(_) | Stmt::Nonlocal(_) => {}
            _ => add(statement.range()),
        }
    }

    pub fn add_region(&mut self, region: Region) {
        if !self.regions.contains(&region) {
            let index = self.regions.partition_point(|other| other.start <= region.start);
            self.regions.insert(index, region);
        }
    }

    /// Finds the signposts by their spelling, for code that our front end has not read.
    pub fn find_regions(&mut self, source: &Source<'_>, function: &StmtFunctionDef) {
        each_statement(&function.body, |statement| {
            let Stmt::With(with) = statement else { return };
            for item in &with.items {
                if let Some([Expr::StringLiteral(name)]) = signpost_call(item) {
                    self.add_region(Region::new(name.value.to_str(), source, item, with));
                }
            }
        });
    }

    /// The regions around `place`, outermost first, through the calls that led to it.
    pub fn regions_around(&self, place: Place) -> Vec<usize> {
        let caller = self.callers.get(&place.instance);
        let mut chain = caller.map_or_else(Vec::new, |&caller| self.regions_around(caller));
        for (index, region) in self.regions.iter().enumerate() {
            if region.contains(place.start) && !chain.contains(&index) {
                chain.push(index);
            }
        }
        chain
    }
}

/// The arguments, if `item` calls something named `signpost`.
fn signpost_call(item: &WithItem) -> Option<&[Expr]> {
    let call = item.context_expr.as_call_expr()?;
    let name = match &*call.func {
        Expr::Attribute(attribute) => attribute.attr.as_str(),
        Expr::Name(name) => name.id.as_str(),
        _ => return None,
    };
    (name == "signpost").then_some(&call.arguments.args)
}

/// Calls `visit` on each statement, nested ones included.
pub fn each_statement<'a>(body: &'a [Stmt], visit: impl FnMut(&'a Stmt)) {
    struct Each<F>(F);
    impl<'a, F: FnMut(&'a Stmt)> StatementVisitor<'a> for Each<F> {
        fn visit_stmt(&mut self, statement: &'a Stmt) {
            self.0(statement);
            walk_stmt(self, statement);
        }
    }
    Each(visit).visit_body(body);
}
