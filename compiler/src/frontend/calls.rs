//! Calls. The program's own functions are inlined.

use std::collections::BTreeMap;
use std::rc::Rc;

use ruff_python_ast::visitor::{Visitor, walk_expr, walk_stmt};
use ruff_python_ast::{Expr, ExprCall, ExprLambda, Operator, Parameters, Stmt, StmtFunctionDef};
use ruff_text_size::{Ranged, TextRange};

use super::arguments::{self, Arguments, Keywords};
use super::conditions::Truth;
use super::control_flow::{RESULT, RETURNED};
use super::names::Locals;
use super::value::Value;
use super::variables::{Bindings, Content};
use super::{Evaluator, Shared};
use crate::diagnostic::{Error, Result};
use crate::dialect::Predicate;
use crate::mlir::Place;
use crate::request::Captured;
use crate::source::Source;

const MOST_CALL_DEPTH: u32 = 100;

#[derive(Clone, Copy)]
pub enum Code<'a> {
    Def(&'a StmtFunctionDef),
    Lambda(&'a ExprLambda),
}

impl<'a> Code<'a> {
    pub fn range(self) -> TextRange {
        match self {
            Code::Def(function) => function.range(),
            Code::Lambda(lambda) => lambda.range(),
        }
    }

    fn name(self) -> &'a str {
        match self {
            Code::Def(function) => &function.name,
            Code::Lambda(_) => "<lambda>",
        }
    }

    fn parameters(self) -> Option<&'a Parameters> {
        match self {
            Code::Def(function) => Some(&function.parameters),
            Code::Lambda(lambda) => lambda.parameters.as_deref(),
        }
    }
}

/// Where to look for a name next.
#[derive(Clone, Copy)]
pub enum Scope<'a> {
    Frame(usize),
    Captures(&'a BTreeMap<String, Captured>),
}

/// The local names of one call.
pub struct Frame<'a> {
    pub bindings: Bindings<'a>,
    pub source: usize,
    pub outer: Scope<'a>,
    pub caller: Option<Place>,
    pub call_depth: u32,
    /// The names that hide outer ones even while they are unbound.
    pub locals: Option<Rc<Locals<'a>>>,
    /// The latest expression that was a statement, so that nothing uses its value.
    pub discarded: TextRange,
    /// The run-time body in which the function was called; `None` for a comprehension.
    pub called_in: Option<u32>,
}

impl<'a> Frame<'a> {
    pub fn new(source: usize, outer: Scope<'a>) -> Self {
        Self {
            bindings: Bindings::new(),
            source,
            outer,
            caller: None,
            call_depth: 0,
            locals: None,
            discarded: TextRange::default(),
            called_in: None,
        }
    }
}

#[derive(Clone)]
pub struct Closure<'a> {
    pub code: Code<'a>,
    pub source: usize,
    pub scope: Scope<'a>,
    defaults: Defaults<'a>,
}

#[derive(Clone)]
enum Defaults<'a> {
    Captured(&'a BTreeMap<String, Captured>),
    Evaluated(Rc<BTreeMap<&'a str, Value<'a>>>),
}

impl Closure<'_> {
    /// Whether it was made outside the thread.
    pub fn is_captured(&self) -> bool {
        matches!(self.scope, Scope::Captures(_))
    }
}

/// The functions and lambdas called `name` that start at `line`.
fn find_code<'a>(source: &'a Source<'a>, name: &str, line: u32) -> Vec<Code<'a>> {
    struct All<'a>(Vec<Code<'a>>);
    impl<'a> Visitor<'a> for All<'a> {
        fn visit_stmt(&mut self, statement: &'a Stmt) {
            self.0.extend(statement.as_function_def_stmt().map(Code::Def));
            walk_stmt(self, statement);
        }

        fn visit_expr(&mut self, expression: &'a Expr) {
            self.0.extend(expression.as_lambda_expr().map(Code::Lambda));
            walk_expr(self, expression);
        }
    }
    let mut all = All(Vec::new());
    all.visit_body(&source.module.body);
    all.0.retain(|code| code.name() == name && source.line_of(code.range().start()) == line);
    all.0
}

pub fn captured_function<'a>(shared: &Shared<'a>, index: usize) -> Result<Closure<'a>> {
    let function = &shared.request.functions[index];
    let source = &shared.sources[function.source];
    let (name, path, line) = (&function.name, source.path, function.line);
    let mut found = find_code(source, name, line);
    let column = |code: &Code<'_>| source.position(code.range().start()).column;
    found.retain(|code| function.column.is_none_or(|wanted| column(code) == wanted));
    match found[..] {
        [code] => Ok(Closure {
            code,
            source: function.source,
            scope: Scope::Captures(&function.captures),
            defaults: Defaults::Captured(&function.defaults),
        }),
        [] => Err(Error::new(format!("`{name}` is not at line {line} of {path}"))
            .help("the file may have changed since Python read it")),
        [first, ..] => Err(Error::at(
            source.span(first.range()),
            "the lambdas on this line cannot be told apart",
        )
        .help("put each on a line of its own")),
    }
}

impl<'a> Evaluator<'a, '_> {
    pub(super) fn closure(&mut self, code: Code<'a>) -> Result<Value<'a>> {
        let mut defaults = BTreeMap::new();
        for parameter in
            code.parameters().into_iter().flat_map(Parameters::iter_non_variadic_params)
        {
            if let Some(default) = parameter.default() {
                defaults.insert(parameter.name().as_str(), self.expression(default)?);
            }
        }
        let (source, scope) = (self.source().index, Scope::Frame(self.frame));
        Ok(Value::Function(Closure {
            code,
            source,
            scope,
            defaults: Defaults::Evaluated(defaults.into()),
        }))
    }

    pub(super) fn call_expression(&mut self, call: &'a ExprCall) -> Result<Value<'a>> {
        let callee = self.expression(&call.func)?;
        if let Value::Intrinsic("print") = callee {
            return self.print(call).map(|()| Value::None);
        }
        if let Value::Intrinsic(rounding @ ("math.ceil" | "math.floor" | "int")) = callee
            && let ([Expr::BinOp(quotient)], []) =
                (&*call.arguments.args, &*call.arguments.keywords)
            && quotient.op == Operator::Div
        {
            return self.rounded_quotient(rounding, quotient);
        }
        let positional = self.elements(&call.arguments.args)?;
        let keywords = self.keywords(call)?;
        self.call(&callee, Arguments { positional, keywords })
    }

    pub(super) fn keywords(&mut self, call: &'a ExprCall) -> Result<Keywords<'a>> {
        let mut keywords = Keywords::new();
        for keyword in &call.arguments.keywords {
            let value = self.expression(&keyword.value)?;
            let more = match &keyword.arg {
                Some(name) => vec![(name.as_str().into(), value)],
                None => (super::dictionaries::spread(&value)?.into_iter())
                    .map(|(key, value)| {
                        Ok((key.constant_str("a keyword")?.to_string().into(), value))
                    })
                    .collect::<Result<_>>()?,
            };
            self.add_work(more.len() * (keywords.len() + more.len()) / 16)?;
            for (name, value) in more {
                if keywords.iter().any(|(other, _)| *other == name) {
                    return Err(Error::new(format!("this call gives `{name}` twice")));
                }
                keywords.push((name, value));
            }
        }
        Ok(keywords)
    }

    /// Calls a function for its result, on behalf of a built-in one.
    pub(super) fn apply(
        &mut self,
        callee: &Value<'a>,
        positional: Vec<Value<'a>>,
    ) -> Result<Value<'a>> {
        self.frames[self.frame].discarded = TextRange::default();
        self.count_step()?;
        self.nested(|this| this.call(callee, Arguments { positional, keywords: Vec::new() }))
    }

    pub(super) fn call(
        &mut self,
        callee: &Value<'a>,
        arguments: Arguments<'a>,
    ) -> Result<Value<'a>> {
        match callee {
            Value::Function(closure) => self.call_function(closure, arguments),
            Value::Intrinsic(name) => self.call_intrinsic(name, arguments),
            Value::Method(object, name) => self.call_method(object, name, arguments),
            Value::Partial(partial) => self.call(&partial.callee, partial.completed(arguments)),
            Value::Class(class) => self.instantiate(class, arguments),
            other => match self.outer_attribute(other, "__call__")? {
                Some(method) => self.call(&method, arguments),
                None => {
                    Err(Error::new(format!("{} cannot be called in a thread", other.describe()))
                        .help("call it in the operation's body, and use the result in the thread"))
                }
            },
        }
    }

    pub(super) fn call_function(
        &mut self,
        closure: &Closure<'a>,
        arguments: Arguments<'a>,
    ) -> Result<Value<'a>> {
        let values = self.match_parameters(closure, arguments)?;
        let call_depth = self.frames[self.frame].call_depth + 1;
        if call_depth > MOST_CALL_DEPTH {
            return Err(Error::new(format!("calls are nested more than {MOST_CALL_DEPTH} deep"))
                .help("functions are inlined, so a recursion must end at compile time"));
        }
        let locals = self.locals.entry((closure.source, closure.code.range()));
        let locals = locals.or_insert_with(|| Locals::of_function(closure.code).into()).clone();
        if locals.yields || matches!(closure.code, Code::Def(function) if function.is_async) {
            let name = closure.code.name();
            return Err(Error::new(format!(
                "`{name}` has `yield` or `async`, which cannot be compiled"
            ))
            .help("return a list, or a generator expression"));
        }
        let is_used = self.frames[self.frame].discarded != self.expression;
        let outer = (self.frame, self.statement, self.expression);
        let caller = Some(self.statement).filter(|place| place.instance != 0);
        self.frames.push(Frame {
            caller,
            call_depth,
            locals: Some(locals),
            called_in: Some(self.body),
            ..Frame::new(closure.source, closure.scope)
        });
        self.frame = self.frames.len() - 1;
        self.expression = closure.code.range();
        let result = self.run_body(closure.code, values, is_used);
        (self.frame, self.statement, self.expression) = outer;
        result
    }

    fn run_body(
        &mut self,
        code: Code<'a>,
        parameters: Vec<(&'a str, Value<'a>)>,
        is_used: bool,
    ) -> Result<Value<'a>> {
        parameters.into_iter().try_for_each(|(name, value)| self.assign(name, value))?;
        match code {
            Code::Lambda(lambda) => {
                self.begin_statement(lambda.body.range())?;
                self.expression(&lambda.body)
            }
            Code::Def(function) => {
                self.assign_quietly(RETURNED, Value::Bool(false))?;
                self.suite(&function.body)?;
                if !is_used {
                    return Ok(Value::None);
                }
                self.require_return(function)?;
                self.take_hidden(RESULT)
            }
        }
    }

    /// Stops the kernel on a path that ends without `return`, if the others give a value.
    fn require_return(&mut self, function: &StmtFunctionDef) -> Result<()> {
        let result = self.bindings().get(RESULT).map(|binding| &binding.content);
        if matches!(result, None | Some(Content::Held(Value::None)))
            || function.body.last().is_some_and(Stmt::is_return_stmt)
        {
            return Ok(());
        }
        if let Truth::Runtime(returned) = self.test_flags(&[RETURNED], Predicate::NotEqual)? {
            let name = &function.name;
            let message = format!("`{name}` ends without `return`, and its result is used");
            self.at_statement().require(returned.value, &message);
        }
        Ok(())
    }

    fn match_parameters(
        &mut self,
        closure: &Closure<'a>,
        mut arguments: Arguments<'a>,
    ) -> Result<Vec<(&'a str, Value<'a>)>> {
        let (function, parameters) = (closure.code.name(), closure.code.parameters());
        let all = parameters.into_iter().flat_map(Parameters::iter_non_variadic_params);
        let names: Vec<_> = all.map(|parameter| parameter.name().as_str()).collect();
        let most_positional = names.len() - parameters.map_or(0, |all| all.kwonlyargs.len());
        let mut variadic = Vec::new();
        if let Some(rest) = parameters.and_then(|all| all.vararg.as_ref()) {
            let first = most_positional.min(arguments.positional.len());
            variadic
                .push((rest.name.as_str(), Value::tuple(arguments.positional.split_off(first))));
        }
        if let Some(rest) = parameters.and_then(|all| all.kwarg.as_ref()) {
            let others = arguments.keywords.extract_if(.., |(name, _)| !names.contains(&&**name));
            let entries = others.map(|(name, value)| (Value::text(name), value)).collect();
            variadic.push((rest.name.as_str(), self.dictionary(entries)));
        }
        let given = arguments.assign(function, &names, most_positional)?;
        let values = names.into_iter().zip(given).map(|(name, given)| {
            let value = match (given, &closure.defaults) {
                (Some(value), _) => Some(value),
                (None, Defaults::Evaluated(defaults)) => defaults.get(name).cloned(),
                (None, Defaults::Captured(defaults)) => {
                    defaults.get(name).map(|default| self.captured(default)).transpose()?
                }
            };
            Ok((name, value.ok_or_else(|| arguments::missing(function, name))?))
        });
        values.chain(variadic.into_iter().map(Ok)).collect()
    }
}
