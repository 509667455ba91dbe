//! Going through items one at a time: generator expressions, `zip`, `map` and their like.
//!
//! An iterator advances at compile time. So one from outside a run-time loop cannot advance in it,
//! and one that advanced in a run-time branch cannot be used after that branch.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use ruff_python_ast::{BoolOp, Comprehension, Expr, Operator};

use super::Evaluator;
use super::calls::{Frame, Scope};
use super::conditions::Truth;
use super::dictionaries::{Dictionary, Part};
use super::growth::check_size;
use super::names::Locals;
use super::ranges::{Indexed, Product, range_items};
use super::sequences::{Kind, Sequence};
use super::sets;
use super::value::{Int, Value};
use super::variables::{Bindings, Content};
use crate::diagnostic::{Error, Result};

pub const UNEQUAL_COLUMNS: &str = "the arguments of this `zip` differ in length";

/// A Python iterator.
pub struct Cursor<'a> {
    progress: RefCell<Progress<'a>>,
    /// The run-time depth at which `progress` holds.
    depth: Cell<u32>,
    /// Where a generator keeps its variables.
    frame: Option<usize>,
}

#[derive(Clone)]
enum Progress<'a> {
    /// The number is the next position. A list may grow meanwhile.
    Items(Rc<Sequence<'a>>, usize),
    /// The number counts the items that are still before it.
    Backward(Rc<Sequence<'a>>, usize),
    /// The numbers are the next position, and the count of entries, which must not change.
    Entries(Rc<Dictionary<'a>>, Part, usize, usize),
    Product(Rc<Product<'a>>, i64),
    /// The numbers of `enumerate`.
    Count(Int),
    /// A range that nothing was taken from, which a `for` need not unroll.
    Range(Rc<[Int; 3]>),
    /// With whether the columns must end together.
    Zip(Rc<[Rc<Cursor<'a>>]>, bool),
    Chain(Rc<[Rc<Cursor<'a>>]>),
    /// A function, and the tuples of its arguments.
    Map(Value<'a>, Rc<Cursor<'a>>),
    Filter(Value<'a>, Rc<Cursor<'a>>),
    Generator(Generator<'a>),
    Running,
    Finished,
    /// Only the running kernel knows how far it is.
    Unknown,
}

/// What a comprehension gives for each item.
#[derive(Clone, Copy)]
pub enum Element<'a> {
    One(&'a Expr),
    Pair(&'a Expr, &'a Expr),
}

#[derive(Clone)]
struct Generator<'a> {
    element: Element<'a>,
    clauses: &'a [Comprehension],
    /// One for each `for` clause that has been entered.
    open: Vec<Rc<Cursor<'a>>>,
}

/// An iterator as it was before a run-time branch advanced it.
pub struct Bookmark<'a> {
    cursor: Rc<Cursor<'a>>,
    progress: Progress<'a>,
    depth: u32,
    bindings: Option<Bindings<'a>>,
}

impl<'a> Cursor<'a> {
    /// Whether the program cannot tell how far this has advanced.
    pub fn is_unobservable(self: &Rc<Self>) -> bool {
        match &*self.progress.borrow() {
            Progress::Finished => true,
            _ if Rc::strong_count(self) > 1 => false,
            Progress::Zip(columns, _) | Progress::Chain(columns) => {
                columns.iter().all(Self::is_unobservable)
            }
            Progress::Generator(_) | Progress::Map(..) | Progress::Filter(..) => false,
            _ => true,
        }
    }

    /// Its items by position, if nothing else has taken any, or can.
    pub fn indexed(self: &Rc<Self>) -> Option<Indexed<'a>> {
        Some(match &*self.progress.borrow() {
            _ if Rc::strong_count(self) > 1 => return None,
            Progress::Range(range) => Indexed::Plain(Value::Range(range.clone())),
            Progress::Items(items, 0) if items.kind.is_tuple() || items.kind.is_list() => {
                Indexed::Plain(Value::Sequence(items.clone()))
            }
            Progress::Count(start) => Indexed::Count(start.clone()),
            Progress::Product(product, 0) => Indexed::Product(product.clone()),
            Progress::Zip(columns, is_strict) => {
                Indexed::Zip(columns.iter().map(Self::indexed).collect::<Option<_>>()?, *is_strict)
            }
            _ => return None,
        })
    }

    /// The iterators that this takes its items from.
    pub fn sources(&self) -> Vec<Rc<Self>> {
        match &*self.progress.borrow() {
            Progress::Zip(columns, _) | Progress::Chain(columns) => columns.to_vec(),
            Progress::Map(_, source) | Progress::Filter(_, source) => vec![source.clone()],
            Progress::Generator(generator) => generator.open.clone(),
            _ => Vec::new(),
        }
    }
}

fn used_at_run_time(message: &str) -> Error {
    Error::new(message)
        .help(
            "a generator and the results of `zip`, `enumerate` and `reversed` give each item \
             once; `list(…)` keeps the items",
        )
        .needs_constant()
}

impl<'a> Evaluator<'a, '_> {
    fn cursor(&self, progress: Progress<'a>, frame: Option<usize>) -> Rc<Cursor<'a>> {
        Rc::new(Cursor { progress: RefCell::new(progress), depth: Cell::new(self.depth), frame })
    }

    fn cursor_over(&self, items: impl IntoIterator<Item = Value<'a>>) -> Rc<Cursor<'a>> {
        self.cursor(Progress::Items(Sequence::new(Kind::Tuple, items), 0), None)
    }

    /// Python's `iter`.
    pub(super) fn iterate(&mut self, iterable: Value<'a>) -> Result<Rc<Cursor<'a>>> {
        match iterable {
            Value::Iterator(cursor) => Ok(cursor),
            Value::Sequence(sequence) => sets::check_has_order(&sequence)
                .map(|()| self.cursor(Progress::Items(sequence, 0), None)),
            Value::Range(range) => Ok(self.cursor(Progress::Range(range), None)),
            Value::Dict(dictionary) => self.iterate(Value::View(dictionary, Part::Keys)),
            Value::View(dictionary, part) => {
                let length = dictionary.len();
                Ok(self.cursor(Progress::Entries(dictionary, part, 0, length), None))
            }
            other => self.items(&other).map(|items| self.cursor_over(items)),
        }
    }

    /// All the items of something, which uses up an iterator.
    pub(super) fn items(&mut self, iterable: &Value<'a>) -> Result<Vec<Value<'a>>> {
        match iterable {
            Value::Sequence(sequence) => {
                sets::check_has_order(sequence).map(|()| sequence.to_vec())
            }
            Value::Dict(dictionary) => Ok(dictionary.all(Part::Keys)),
            Value::View(dictionary, part) => Ok(dictionary.all(*part)),
            Value::Str(text) => Ok(text.chars().map(|c| Value::text(c.to_string())).collect()),
            Value::Range(range) => range_items(range),
            Value::Iterator(cursor) => {
                std::iter::from_fn(|| self.next_item(cursor).transpose()).collect()
            }
            other => Err(Error::new(format!("{} has no items to go through", other.describe()))),
        }
    }

    pub(super) fn zip(&mut self, iterables: &[Value<'a>], is_strict: bool) -> Result<Value<'a>> {
        let columns = iterables.iter().map(|iterable| self.iterate(iterable.clone()));
        let columns: Rc<[_]> = columns.collect::<Result<_>>()?;
        let progress =
            if columns.is_empty() { Progress::Finished } else { Progress::Zip(columns, is_strict) };
        Ok(Value::Iterator(self.cursor(progress, None)))
    }

    pub(super) fn enumerate(&mut self, iterable: Value<'a>, start: Int) -> Result<Value<'a>> {
        self.zip(&[Value::Iterator(self.cursor(Progress::Count(start), None)), iterable], false)
    }

    pub(super) fn map(
        &mut self,
        function: Value<'a>,
        iterables: &[Value<'a>],
    ) -> Result<Value<'a>> {
        let rows = self.zip(iterables, false).and_then(|rows| self.iterate(rows))?;
        Ok(Value::Iterator(self.cursor(Progress::Map(function, rows), None)))
    }

    pub(super) fn chain(&mut self, iterables: Vec<Value<'a>>) -> Result<Value<'a>> {
        let parts = iterables.into_iter().map(|part| self.iterate(part)).collect::<Result<_>>()?;
        Ok(Value::Iterator(self.cursor(Progress::Chain(parts), None)))
    }

    pub(super) fn filter(&mut self, function: Value<'a>, iterable: Value<'a>) -> Result<Value<'a>> {
        let source = self.iterate(iterable)?;
        Ok(Value::Iterator(self.cursor(Progress::Filter(function, source), None)))
    }

    pub(super) fn iterate_product(&self, product: Product<'a>) -> Value<'a> {
        Value::Iterator(self.cursor(Progress::Product(Rc::new(product), 0), None))
    }

    pub(super) fn reversed(&mut self, iterable: &Value<'a>) -> Result<Value<'a>> {
        Ok(Value::Iterator(match iterable {
            Value::Range(range) if range[2].known() == Some(1) => {
                let mut before = |int| self.arithmetic(Operator::Sub, int, &Int::Known(1));
                let range = [before(&range[1])?, before(&range[0])?, Int::Known(-1)];
                self.cursor(Progress::Range(Rc::new(range)), None)
            }
            _ if iterable.is_set() || matches!(iterable, Value::Iterator(_)) => {
                return Err(Error::new(format!("{} cannot be reversed", iterable.describe()))
                    .help("`list(…)` makes a list of its items"));
            }
            Value::Sequence(list) if list.kind.is_list() => {
                self.cursor(Progress::Backward(list.clone(), list.items.borrow().len()), None)
            }
            _ => self.items(iterable).map(|items| self.cursor_over(items.into_iter().rev()))?,
        }))
    }

    /// Hands a range over to a run-time loop, unless the rest of it may be wanted and can
    /// be had by unrolling.
    pub(super) fn take_range(&mut self, cursor: &Rc<Cursor<'a>>) -> Result<Option<Rc<[Int; 3]>>> {
        let Progress::Range(range) = cursor.progress.borrow().clone() else { return Ok(None) };
        if !cursor.is_unobservable() && range_items(&range).is_ok() {
            return Ok(None);
        }
        self.claim(cursor)?;
        cursor.progress.replace(Progress::Unknown);
        Ok(Some(range))
    }

    /// As in Python, only the outermost iterable is evaluated at once.
    pub(super) fn generator(
        &mut self,
        element: Element<'a>,
        clauses: &'a [Comprehension],
    ) -> Result<Value<'a>> {
        let open = vec![self.enter_clause(&clauses[0])?];
        let Frame { source, caller, call_depth, .. } = self.frames[self.frame];
        let locals = Some(Locals::of_comprehension(clauses).into());
        let outer = Scope::Frame(self.frame);
        self.frames.push(Frame { caller, call_depth, locals, ..Frame::new(source, outer) });
        let progress = Progress::Generator(Generator { element, clauses, open });
        Ok(Value::Iterator(self.cursor(progress, Some(self.frames.len() - 1))))
    }

    fn enter_clause(&mut self, clause: &'a Comprehension) -> Result<Rc<Cursor<'a>>> {
        let iterable = self.expression(&clause.iter)?;
        self.iterate(iterable).map_err(|error| error.or_at(self.span(&clause.iter)))
    }

    /// Python's `next`.
    pub(super) fn next_item(&mut self, cursor: &Rc<Cursor<'a>>) -> Result<Option<Value<'a>>> {
        let progress = cursor.progress.borrow().clone();
        let only_passes_on = matches!(
            progress,
            Progress::Zip(..) | Progress::Chain(_) | Progress::Map(..) | Progress::Filter(..)
        );
        if !only_passes_on && !matches!(progress, Progress::Finished | Progress::Unknown) {
            self.claim(cursor)?;
        }
        let (item, progress) = match progress {
            Progress::Finished => return Ok(None),
            Progress::Running => return Err(Error::new("this generator takes items from itself")),
            Progress::Unknown => {
                return Err(used_at_run_time(
                    "only the running kernel knows how much of this iterator is used up",
                ));
            }
            Progress::Zip(columns, is_strict) => return self.next_row(&columns, is_strict),
            Progress::Chain(parts) => {
                self.add_work(parts.len())?;
                return self.nested(|this| {
                    parts.iter().find_map(|part| this.next_item(part).transpose()).transpose()
                });
            }
            Progress::Map(function, rows) => {
                let Some(row) = self.nested(|this| this.next_item(&rows))? else { return Ok(None) };
                return self.items(&row).and_then(|row| self.apply(&function, row)).map(Some);
            }
            Progress::Filter(function, source) => {
                return self.nested(|this| this.next_kept(&function, &source));
            }
            Progress::Backward(list, count) => {
                let item = count.checked_sub(1).and_then(|at| list.items.borrow().get(at).cloned());
                (item, Progress::Backward(list, count.saturating_sub(1)))
            }
            Progress::Entries(dictionary, _, _, length) if dictionary.len() != length => {
                return Err(Error::new("the dictionary changed its size during this loop"));
            }
            Progress::Entries(dictionary, part, position, length) => (
                dictionary.item(part, position),
                Progress::Entries(dictionary, part, position + 1, length),
            ),
            Progress::Product(product, position) => {
                let length = Value::Int(product.length.clone())
                    .constant_int("the length of this product")?;
                self.count_step()?;
                let item =
                    (position < length).then(|| self.product_item(&product, Int::Known(position)));
                (item.transpose()?, Progress::Product(product, position + 1))
            }
            Progress::Range(range) => {
                let items = Sequence::new(Kind::Tuple, range_items(&range)?);
                cursor.progress.replace(Progress::Items(items, 0));
                return self.next_item(cursor);
            }
            Progress::Items(sequence, position) => {
                let item = sequence.items.borrow().get(position).cloned();
                let is_last = position + 1 == sequence.items.borrow().len();
                match is_last && !sequence.kind.is_list() {
                    true => (item, Progress::Finished),
                    false => (item, Progress::Items(sequence, position + 1)),
                }
            }
            Progress::Count(n) => {
                let next = self.arithmetic(Operator::Add, &n, &Int::Known(1))?;
                (Some(Value::Int(n)), Progress::Count(next))
            }
            Progress::Generator(mut generator) => {
                cursor.progress.replace(Progress::Running);
                let outer = (self.frame, self.expression);
                self.frame = cursor.frame.unwrap_or(self.frame);
                let item = self.nested(|evaluator| evaluator.resume(&mut generator));
                (self.frame, self.expression) = outer;
                (item?, Progress::Generator(generator))
            }
        };
        cursor.progress.replace(if item.is_some() { progress } else { Progress::Finished });
        Ok(item)
    }

    /// The columns before the one that ends each lose an item, as in Python.
    fn next_row(
        &mut self,
        columns: &[Rc<Cursor<'a>>],
        is_strict: bool,
    ) -> Result<Option<Value<'a>>> {
        self.add_work(columns.len())?;
        let mut row = Vec::new();
        for column in columns {
            match self.nested(|evaluator| evaluator.next_item(column))? {
                None if !is_strict => return Ok(None),
                item => row.extend(item),
            }
        }
        match row.len() {
            0 => Ok(None),
            count if count < columns.len() => Err(Error::new(UNEQUAL_COLUMNS)),
            _ => {
                let row = Value::tuple(row);
                check_size(&row).map(|()| Some(row))
            }
        }
    }

    fn next_kept(
        &mut self,
        function: &Value<'a>,
        source: &Rc<Cursor<'a>>,
    ) -> Result<Option<Value<'a>>> {
        while let Some(item) = self.next_item(source)? {
            let verdict = match function {
                Value::None => item.clone(),
                function => self.apply(function, vec![item.clone()])?,
            };
            if Value::from(self.truth(&verdict)?).constant_int("what `filter` keeps")? != 0 {
                return Ok(Some(item));
            }
        }
        Ok(None)
    }

    fn resume(&mut self, generator: &mut Generator<'a>) -> Result<Option<Value<'a>>> {
        'items: while let Some(innermost) = generator.open.last() {
            let clause = &generator.clauses[generator.open.len() - 1];
            let span = self.span(&clause.iter);
            let Some(item) = self.next_item(innermost).map_err(|error| error.or_at(span))? else {
                generator.open.pop();
                continue;
            };
            self.count_step()?;
            self.bind(&clause.target, item)?;
            for filter in &clause.ifs {
                let holds = Value::from(self.test(filter)?);
                let holds = holds.constant_int("the filter of a comprehension");
                if holds.map_err(|error| error.or_at(self.span(filter)))? == 0 {
                    continue 'items;
                }
            }
            match generator.clauses.get(generator.open.len()) {
                Some(inner) => generator.open.push(self.enter_clause(inner)?),
                None => {
                    self.count_step()?;
                    return Ok(Some(match generator.element {
                        Element::One(item) => self.expression(item)?,
                        Element::Pair(key, value) => {
                            Value::tuple([self.expression(key)?, self.expression(value)?])
                        }
                    }));
                }
            }
        }
        Ok(None)
    }

    /// Whether `test` holds for all items (`And`) or for any (`Or`). It takes no more than Python.
    pub(super) fn search(
        &mut self,
        operator: BoolOp,
        cursor: &Rc<Cursor<'a>>,
        test: &dyn Fn(&mut Self, &Value<'a>) -> Result<Truth>,
    ) -> Result<Truth> {
        let is_and = operator == BoolOp::And;
        let mut so_far = Truth::Known(is_and);
        while let Some(item) = self.next_item(cursor)? {
            let next = test(self, &item)?;
            so_far = self.combine(operator, so_far, next);
            match so_far {
                Truth::Known(truth) if truth != is_and => break,
                Truth::Runtime(_) if !cursor.is_unobservable() => {
                    return self.nested(|this| this.search_on(operator, so_far, cursor, test));
                }
                _ => {}
            }
        }
        Ok(so_far)
    }

    /// Searches the rest only where `so_far` leaves the answer open.
    fn search_on(
        &mut self,
        operator: BoolOp,
        so_far: Truth,
        cursor: &Rc<Cursor<'a>>,
        test: &dyn Fn(&mut Self, &Value<'a>) -> Result<Truth>,
    ) -> Result<Truth> {
        self.split_rest(cursor)?.iter().try_fold(so_far, |so_far, part| {
            let outcome = self.short_circuit(operator, so_far.into(), |evaluator| {
                evaluator.search(operator, part, test).map(Value::from)
            })?;
            self.truth(&outcome)
        })
    }

    /// The rest of an iterator, in parts that each get a run-time branch. A plain generator has a
    /// part for each item, since branches in a row compile much faster than nested ones.
    pub(super) fn split_rest(&mut self, cursor: &Rc<Cursor<'a>>) -> Result<Vec<Rc<Cursor<'a>>>> {
        let generator = match &*cursor.progress.borrow() {
            Progress::Generator(generator @ Generator { clauses: [_], open, .. })
                if open.iter().all(Cursor::is_unobservable) =>
            {
                generator.clone()
            }
            _ => return Ok(vec![cursor.clone()]),
        };
        let items = self.items(&Value::Iterator(generator.open[0].clone()))?;
        if !items.is_empty() {
            self.lose_track_of(cursor)?;
        }
        Ok(Vec::from_iter(items.into_iter().map(|item| {
            let open = vec![self.cursor_over([item])];
            self.cursor(Progress::Generator(Generator { open, ..generator }), cursor.frame)
        })))
    }

    /// Lets the current body advance an iterator, and notes how to undo that.
    fn claim(&mut self, cursor: &Rc<Cursor<'a>>) -> Result<()> {
        let depth = cursor.depth.get();
        if depth < self.loop_depth {
            return Err(used_at_run_time(
                "a run-time loop cannot take items from an iterator that was made outside it",
            ));
        }
        if depth < self.depth {
            let progress = cursor.progress.borrow().clone();
            let bindings = cursor.frame.map(|frame| self.frames[frame].bindings.clone());
            self.bookmarks.push(Bookmark { cursor: cursor.clone(), progress, depth, bindings });
            cursor.depth.set(self.depth);
        }
        Ok(())
    }

    /// Puts back the iterators that have advanced since there were `count` bookmarks.
    pub(super) fn rewind_iterators(&mut self, count: usize) -> Vec<Rc<Cursor<'a>>> {
        let bookmarks = self.bookmarks.split_off(count).into_iter().rev();
        Vec::from_iter(bookmarks.map(|Bookmark { cursor, progress, depth, bindings }| {
            cursor.progress.replace(progress);
            cursor.depth.set(depth);
            if let Some((frame, bindings)) = cursor.frame.zip(bindings) {
                self.frames[frame].bindings = bindings;
            }
            cursor
        }))
    }

    /// Call this for an iterator that a run-time branch advanced.
    pub(super) fn lose_track_of(&mut self, cursor: &Rc<Cursor<'a>>) -> Result<()> {
        self.claim(cursor)?;
        cursor.progress.replace(Progress::Unknown);
        if let Some(frame) = cursor.frame {
            // A lambda that the generator gave can still read them.
            let variables = self.frames[frame].bindings.values_mut();
            variables.for_each(|binding| binding.content = Content::Unusable);
        }
        Ok(())
    }
}
