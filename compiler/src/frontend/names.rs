//! Which names a piece of code binds.

use ruff_python_ast::visitor::{Visitor, walk_expr, walk_pattern, walk_stmt};
use ruff_python_ast::{Comprehension, Expr, Pattern, Stmt};

use super::calls::Code;

#[derive(Default)]
pub struct Locals<'a> {
    /// Sorted, and each once.
    pub names: Vec<&'a str>,
    /// Those that it declares to be an enclosing function's.
    pub nonlocals: Vec<&'a str>,
    pub yields: bool,
}

impl<'a> Locals<'a> {
    fn found_by(visit: impl FnOnce(&mut Self)) -> Self {
        let mut locals = Self::default();
        visit(&mut locals);
        locals.names.sort_unstable();
        locals.names.dedup();
        locals.names.retain(|name| !locals.nonlocals.contains(name));
        locals
    }

    pub fn of_function(code: Code<'a>) -> Self {
        Self::found_by(|locals| match code {
            Code::Def(function) => locals.visit_body(&function.body),
            Code::Lambda(lambda) => locals.visit_expr(&lambda.body),
        })
    }

    /// `header` is the target of a `for`, or the condition of a `while`.
    pub fn of_loop(header: &'a Expr, body: &'a [Stmt]) -> Self {
        Self::found_by(|locals| {
            locals.visit_expr(header);
            locals.visit_body(body);
        })
    }

    pub fn of_comprehension(clauses: &'a [Comprehension]) -> Self {
        Self::found_by(|locals| clauses.iter().for_each(|clause| locals.visit_expr(&clause.target)))
    }
}

impl<'a> Visitor<'a> for Locals<'a> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        match statement {
            Stmt::FunctionDef(function) => self.names.push(&function.name),
            Stmt::Nonlocal(outer) => {
                self.nonlocals.extend(outer.names.iter().map(|it| it.as_str()))
            }
            other => walk_stmt(self, other),
        }
    }

    fn visit_pattern(&mut self, pattern: &'a Pattern) {
        let name = match pattern {
            Pattern::MatchAs(capture) => capture.name.as_ref(),
            Pattern::MatchStar(rest) => rest.name.as_ref(),
            _ => None,
        };
        self.names.extend(name.map(|name| name.as_str()));
        walk_pattern(self, pattern);
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        match expression {
            Expr::Name(name) if !name.ctx.is_load() => self.names.push(&name.id),
            Expr::Yield(_) | Expr::YieldFrom(_) => self.yields = true,
            // Their names are their own.
            Expr::Lambda(_)
            | Expr::ListComp(_)
            | Expr::SetComp(_)
            | Expr::DictComp(_)
            | Expr::Generator(_) => {}
            other => walk_expr(self, other),
        }
    }
}
