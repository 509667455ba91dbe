//! From a thread's Python to the `ttl` dialect.
//!
//! The front end is a partial evaluator. It runs the thread's statements in order. What is known at
//! compile time (captured values, shapes, functions) is worked out on the spot, and the rest leaves
//! ops behind. Functions are inlined, and a loop is unrolled only where it must be.

mod arguments;
mod assignment;
mod bare_pipes;
mod block_functions;
mod blocks;
mod builtins;
mod calls;
mod conditions;
mod constants;
mod control_flow;
mod definitions;
mod dictionaries;
mod elements;
mod equality;
mod expressions;
mod growth;
mod integers;
mod interval;
mod iterators;
mod layouts;
mod library;
mod list_methods;
mod loops;
mod members;
mod names;
mod objects;
mod ordering;
mod patterns;
mod pipes;
mod places;
mod printing;
mod ranges;
mod receives;
mod resources;
mod semaphores;
mod sequences;
mod sets;
mod statements;
mod strings;
mod transfers;
mod value;
mod variables;
mod while_loops;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use calls::{Code, Frame};
use ruff_text_size::{Ranged, TextRange};
use ttl_formats::site_map::Role;

use crate::buffers::Buffers;
use crate::diagnostic::{Error, Result};
use crate::mlir::{Body, Builder, Module, Op, Place};
use crate::nets::Net;
use crate::outline::Outline;
use crate::request::OperationRequest;
use crate::silence::Silences;
use crate::source::{Source, Span};

/// A thread as a verified module of the `ttl` dialect.
pub struct Translation {
    pub module: Module,
    pub outline: Outline,
    pub silences: Silences,
}

/// What the three threads of an operation have in common.
pub struct Shared<'a> {
    pub request: &'a OperationRequest,
    pub sources: &'a [Source<'a>],
    pub buffers: Buffers,
    pub nets: Vec<Net>,
    /// For each node, whether it runs the threads; `None` if all do.
    pub active_nodes: Option<Vec<bool>>,
    /// Whether a thread has an `if`, or a loop's length, that only the running kernel knows.
    pub decides_at_run_time: bool,
    /// The call at which the front end stopped, for the Python side to make its buffer.
    pub unmade_buffer: Option<String>,
}

impl<'a> Shared<'a> {
    pub fn new(request: &'a OperationRequest, sources: &'a [Source<'a>]) -> Result<Self> {
        request.validate()?;
        Ok(Self {
            request,
            sources,
            buffers: Buffers::new(request)?,
            nets: request.nets.iter().map(|pipes| Net::new(pipes, request.grid)).collect(),
            active_nodes: None,
            decides_at_run_time: false,
            unmade_buffer: None,
        })
    }
}

struct Evaluator<'a, 's> {
    shared: &'s mut Shared<'a>,
    /// `None` for the whole body of an operation, which is split into threads afterwards.
    role: Option<Role>,
    /// Whether a name that holds a float may come to hold an element of a block.
    reads_elements: bool,
    outline: Outline,
    /// The lines whose statements were evaluated.
    reached: BTreeSet<u32>,
    /// Lines whose work was left to a later line.
    deferred: BTreeMap<u32, u32>,
    /// Never popped, since a closure may outlive its function's call.
    frames: Vec<Frame<'a>>,
    frame: usize,
    /// Each function that was called has its names here, by its source and range.
    locals: HashMap<(usize, TextRange), Rc<names::Locals<'a>>>,
    definitions: definitions::Definitions<'a>,
    attributed: Vec<objects::Attributed<'a>>,
    /// What the enclosing conditions prove about run-time integers.
    facts: Vec<interval::Fact>,
    /// The blocks acquired in the enclosing bodies, oldest first.
    acquired: Vec<value::Block>,
    receives: receives::Receives,
    /// Whether the innermost callback of a net is one of `if_src`.
    is_at_source: bool,
    /// The buffers that the body has made, each with an op from where it did.
    made: Vec<(usize, Op)>,
    builder: Builder,
    /// How many run-time loops and branches, and how many branches, are open.
    depth: u32,
    branch_depth: u32,
    /// The depth of the innermost run-time loop's body, or 0.
    loop_depth: u32,
    /// Tells the body that new ops go into from every other, and counts them all.
    body: u32,
    bodies: u32,
    /// These mark the iterators that the open branches have advanced.
    bookmarks: Vec<iterators::Bookmark<'a>>,
    statement: Place,
    expression: TextRange,
    nesting: u32,
    /// Numbers instances, unknown integers and transfers, and so measures the work done.
    counter: u32,
    /// The expressions evaluated, and the items of what they built.
    work: usize,
}

pub fn translate(
    shared: &mut Shared<'_>,
    role: Option<Role>,
    function: usize,
) -> Result<Translation> {
    let closure = calls::captured_function(shared, function)?;
    let source = &shared.sources[closure.source];
    let Code::Def(definition) = closure.code else {
        let span = source.span(closure.code.range());
        let what = if role.is_some() { "a thread" } else { "an operation" };
        return Err(Error::at(span, format!("{what} must be written with `def`")));
    };
    let module = Module::with_kernel();
    let start = source.position(definition.name.start());
    let mut evaluator = Evaluator {
        role,
        reads_elements: role != Some(Role::Compute) && elements::are_read_in(shared.request),
        outline: Outline::new(source, definition),
        reached: BTreeSet::new(),
        deferred: BTreeMap::new(),
        frames: vec![Frame::new(closure.source, closure.scope)],
        frame: 0,
        locals: HashMap::new(),
        definitions: definitions::Definitions::new(),
        attributed: Vec::new(),
        facts: Vec::new(),
        acquired: Vec::new(),
        receives: receives::Receives::default(),
        is_at_source: false,
        made: Vec::new(),
        builder: Builder::before(module.kernel().body().terminator()),
        depth: 0,
        branch_depth: 0,
        loop_depth: 0,
        body: 0,
        bodies: 0,
        bookmarks: Vec::new(),
        statement: Place { start, end: start, instance: 0 },
        expression: definition.name.range(),
        nesting: 0,
        counter: 0,
        work: 0,
        shared,
    };
    evaluator
        .on_active_nodes(|evaluator| {
            evaluator.call_function(&closure, arguments::Arguments::default()).map(drop)
        })
        .map_err(|error| error.or_at(source.span(definition.name.range())))?;
    evaluator.definitions.resolve()?;
    module.verify()?;
    let Evaluator { outline, reached, deferred, definitions, .. } = evaluator;
    let lines_where = |is_read: bool| -> BTreeSet<u32> {
        let own = definitions
            .assignments()
            .filter(|&(span, read)| span.source == source.index && read == is_read);
        own.map(|(span, _)| source.line_of(span.range.start())).collect()
    };
    let unread = &lines_where(false) - &lines_where(true);
    Ok(Translation { module, outline, silences: Silences::new(reached, unread, deferred) })
}

impl<'a> Evaluator<'a, '_> {
    fn source(&self) -> &'a Source<'a> {
        &self.shared.sources[self.frames[self.frame].source]
    }

    fn span(&self, node: &impl Ranged) -> Span {
        self.source().span(node.range())
    }

    /// Code from another file belongs to the line that called it.
    fn is_in_threads_file(&self) -> bool {
        self.source().index == self.outline.source
    }

    fn place(&self, range: TextRange) -> Place {
        let position = |offset| self.source().position(offset);
        match self.is_in_threads_file() {
            true => Place {
                start: position(range.start()),
                end: position(range.end()),
                ..self.statement
            },
            false => self.statement,
        }
    }

    fn at(&self, place: Place) -> Builder {
        self.builder.at(self.shared.sources[self.outline.source].path, place)
    }

    /// Builds integer arithmetic, which belongs to its statement's first line.
    fn at_statement(&self) -> Builder {
        self.at(self.statement)
    }

    /// Builds work on blocks, which belongs to the line of its own expression.
    fn at_expression(&self) -> Builder {
        self.at(self.place(self.expression))
    }

    fn next_number(&mut self) -> u32 {
        self.counter += 1;
        self.counter
    }

    /// Runs `fill` with new ops going into `body`, of a run-time loop or branch.
    fn inside<T>(&mut self, body: Body, fill: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = (self.builder, self.facts.len(), self.acquired.len(), self.statement);
        self.builder = self.builder.inside(body);
        self.depth += 1;
        self.bodies += 1;
        let outer_body = std::mem::replace(&mut self.body, self.bodies);
        let outcome = fill(self);
        self.finish_receives_of_this_body();
        self.depth -= 1;
        self.body = outer_body;
        self.builder = outer.0;
        self.facts.truncate(outer.1);
        self.acquired.truncate(outer.2);
        self.statement = outer.3;
        outcome
    }

    /// Works as [`Self::inside`] does, for a body that may run more than once.
    fn inside_loop(
        &mut self,
        body: Body,
        fill: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let outer = std::mem::replace(&mut self.loop_depth, self.depth + 1);
        let outcome = self.inside(body, fill);
        self.loop_depth = outer;
        outcome
    }

    fn require_role(&self, compute: bool, what: &str) -> Result<()> {
        match (compute, self.role.map(|role| role == Role::Compute)) {
            (true, Some(false)) => {
                Err(Error::new(format!("{what} works only in the compute thread"))
                    .help("a data-movement thread can acquire, copy and release blocks"))
            }
            (false, Some(true)) => {
                Err(Error::new(format!("{what} works only in a data-movement thread")))
            }
            _ => Ok(()),
        }
    }
}
