//! Which names a piece of code binds.

use ruff_python_ast::visitor::{Visitor, walk_expr, walk_stmt};
use ruff_python_ast::{Comprehension, Expr, Stmt, StmtFor};

use super::calls::Code;

#[derive(Default)]
pub struct Locals<'a> {
    /// Sorted, and each once.
    pub names: Vec<&'a str>,
    pub yields: bool,
}

impl<'a> Locals<'a> {
    fn found_by(visit: impl FnOnce(&mut Self)) -> Self {
        let mut locals = Self::default();
        visit(&mut locals);
        locals.names.sort_unstable();
        locals.names.dedup();
        locals
    }

    pub fn of_function(code: Code<'a>) -> Self {
        Self::found_by(|locals| match code {
            Code::Def(function) => locals.visit_body(&function.body),
            Code::Lambda(lambda) => locals.visit_expr(&lambda.body),
        })
    }

    pub fn of_loop(statement: &'a StmtFor) -> Self {
        Self::found_by(|locals| {
            locals.visit_expr(&statement.target);
            locals.visit_body(&statement.body);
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
            other => walk_stmt(self, other),
        }
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        match expression {
            Expr::Name(name) if name.ctx.is_store() => self.names.push(&name.id),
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
