//! The values that Python expressions have at compile time.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::bare_pipes::BarePipe;
use super::calls::Closure;
use super::dictionaries::{Dictionary, Part};
use super::interval::{Fact, Interval, Linear};
use super::iterators::Cursor;
use super::objects::Partial;
use super::semaphores::Semaphore;
use super::sequences::{Kind, Sequence};
use crate::diagnostic::{Error, Result};
use crate::dialect::Access;
use crate::mlir::Val;
use crate::nets::End;
use crate::request::{Captured, Class};

#[derive(Clone)]
pub enum Value<'a> {
    None,
    Bool(bool),
    /// A truth that only the running kernel knows.
    Condition(Condition),
    Int(Int),
    Float(f64),
    /// A float32 that only the running kernel knows, by its bits.
    Element(Val),
    Str(Rc<str>),
    Sequence(Rc<Sequence<'a>>),
    Iterator(Rc<Cursor<'a>>),
    Dict(Rc<Dictionary<'a>>),
    /// What `keys()`, `values()` and `items()` give.
    View(Rc<Dictionary<'a>>, Part),
    /// Start, stop and step.
    Slice(Rc<[Option<Int>; 3]>),
    Range(Rc<[Int; 3]>),
    Tensor(usize),
    TensorSlice(Rc<TensorSlice>),
    Buffer(usize),
    Block(Block),
    Tiles(Tiles),
    Transfer(Transfer),
    Group(Rc<RefCell<Vec<Transfer>>>),
    Net(usize),
    Pipe(PipeEnd),
    BarePipe(Rc<BarePipe>),
    /// What `ttl.wait_any` gives, with its index.
    ReadyReceive(Int),
    Semaphore(Rc<Semaphore>),
    Signpost(Rc<str>),
    Dtype(&'a str),
    Function(Closure<'a>),
    Intrinsic(&'a str),
    Method(Rc<Value<'a>>, &'a str),
    Partial(Rc<Partial<'a>>),
    Class(&'a Class),
    /// An instance of a dataclass that the thread made, with its fields.
    Record(&'a Class, Rc<[Value<'a>]>),
    Object {
        description: &'a str,
        attributes: &'a BTreeMap<String, Captured>,
    },
}

#[derive(Clone)]
pub enum Int {
    Known(i64),
    Runtime(Rc<RuntimeInt>),
}

pub struct RuntimeInt {
    pub value: Val,
    pub form: Linear,
    pub interval: Interval,
}

#[derive(Clone)]
pub struct Condition {
    pub value: Val,
    pub number: u32,
    pub if_true: Vec<Fact>,
    pub if_false: Vec<Fact>,
}

pub struct TensorSlice {
    pub tensor: usize,
    /// Start and stop in tiles or elements, for each dimension.
    pub bounds: Vec<(Int, Int)>,
}

/// A block that was acquired from a buffer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Block {
    pub handle: Val,
    pub buffer: usize,
    pub access: Access,
}

/// The value of a block expression.
#[derive(Clone, Copy)]
pub struct Tiles {
    pub value: Val,
    /// What every element is, if it was filled with a constant.
    pub filling: Option<f64>,
    /// A broadcast that was given no shape, and so takes that of the block it meets.
    pub stretches: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Transfer {
    Read,
    Write,
    /// The number is its place among [`super::receives::Receives`].
    Receive(u32),
}

/// What a net's callback is given.
#[derive(Clone)]
pub struct PipeEnd {
    pub net: usize,
    pub end: End,
    pub pipe: Int,
}

impl Int {
    pub fn known(&self) -> Option<i64> {
        match self {
            Int::Known(n) => Some(*n),
            Int::Runtime(_) => None,
        }
    }

    pub fn form(&self) -> Linear {
        match self {
            Int::Known(n) => Linear::constant(*n),
            Int::Runtime(int) => int.form.clone(),
        }
    }
}

impl Tiles {
    pub fn new(value: Val) -> Self {
        Self { value, filling: None, stretches: false }
    }

    pub fn shape(&self) -> Vec<i64> {
        self.value.shape().unwrap_or_default()
    }
}

impl From<i64> for Value<'_> {
    fn from(n: i64) -> Self {
        Value::Int(Int::Known(n))
    }
}

impl<'a> Value<'a> {
    pub fn tuple(items: impl IntoIterator<Item = Self>) -> Self {
        Value::Sequence(Sequence::new(Kind::Tuple, items))
    }

    pub fn text(text: impl AsRef<str>) -> Self {
        Value::Str(text.as_ref().into())
    }

    pub fn shape(extents: &[i64]) -> Self {
        Self::tuple(extents.iter().map(|&extent| extent.into()))
    }

    /// What kind of thing this is, for messages.
    pub fn describe(&self) -> &'a str {
        match self {
            Value::None => "None",
            Value::Bool(_) | Value::Condition(_) => "a truth value",
            Value::Int(_) => "an integer",
            Value::Float(_) => "a float",
            Value::Element(_) => "a run-time float",
            Value::Str(_) => "a string",
            Value::Sequence(sequence) => match sequence.kind {
                Kind::Tuple | Kind::NamedTuple(..) => "a tuple",
                Kind::Shape => "a tensor's shape",
                Kind::List(_) => "a list",
                Kind::Set | Kind::UnorderedSet => "a set",
            },
            Value::Iterator(_) => "an iterator",
            Value::Dict(_) => "a dictionary",
            Value::View(..) => "a view of a dictionary",
            Value::Class(_) => "a class",
            Value::Record(..) => "an instance of a dataclass",
            Value::Slice(_) => "a slice",
            Value::Range(_) => "a range",
            Value::Tensor(_) => "a tensor",
            Value::TensorSlice(_) => "a tensor slice",
            Value::Buffer(_) => "a dataflow buffer",
            Value::Block(_) => "a block",
            Value::Tiles(_) => "a computed block value",
            Value::Transfer(_) => "a transfer",
            Value::Group(_) => "a group of transfers",
            Value::Net(_) => "a pipe net",
            Value::Pipe(_) | Value::BarePipe(_) => "a pipe",
            Value::ReadyReceive(_) => "the result of `ttl.wait_any`",
            Value::Semaphore(_) => "a semaphore",
            Value::Signpost(_) => "a signpost",
            Value::Dtype(_) => "a data type",
            Value::Function(_) | Value::Intrinsic(_) | Value::Method(..) | Value::Partial(_) => {
                "a function"
            }
            Value::Object { description, .. } => description,
        }
    }

    pub fn is_block(&self) -> bool {
        matches!(self, Value::Block(_) | Value::Tiles(_))
    }

    pub fn is_set(&self) -> bool {
        matches!(self, Value::Sequence(sequence) if matches!(sequence.kind, Kind::Set | Kind::UnorderedSet))
    }

    pub fn is_runtime_scalar(&self) -> bool {
        matches!(self, Value::Int(Int::Runtime(_)) | Value::Condition(_))
    }

    /// Whether this refers to no op, and so means the same outside the body that made it.
    pub fn is_static(&self) -> bool {
        match self {
            Value::Sequence(sequence) => sequence.items.borrow().iter().all(Self::is_static),
            Value::Dict(dictionary) | Value::View(dictionary, _) => {
                let entries = dictionary.entries.borrow();
                entries.iter().all(|(key, value)| key.is_static() && value.is_static())
            }
            Value::Record(_, fields) => fields.iter().all(Self::is_static),
            Value::Partial(partial) => partial.parts().all(Self::is_static),
            Value::Slice(parts) => parts.iter().flatten().all(|part| part.known().is_some()),
            Value::Range(parts) => parts.iter().all(|part| part.known().is_some()),
            Value::BarePipe(pipe) => pipe.index.known().is_some(),
            Value::ReadyReceive(index) => index.known().is_some(),
            Value::Semaphore(semaphore) => semaphore.is_static(),
            Value::Method(receiver, _) => receiver.is_static(),
            Value::Function(closure) => closure.is_captured(),
            Value::Element(_) | Value::TensorSlice(_) | Value::Pipe(_) | Value::Iterator(_) => {
                false
            }
            other => !other.is_block() && !other.is_runtime_scalar(),
        }
    }

    /// Whether the two are certainly the same thing.
    pub fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Value::None, Value::None) => true,
            (Value::Bool(a), Value::Bool(b)) => a == b,
            (Value::Int(Int::Known(a)), Value::Int(Int::Known(b))) => a == b,
            (Value::Float(a), Value::Float(b)) => a.to_bits() == b.to_bits(),
            (Value::Str(a), Value::Str(b)) => a == b,
            (Value::Dtype(a), Value::Dtype(b)) | (Value::Intrinsic(a), Value::Intrinsic(b)) => {
                a == b
            }
            (Value::Tensor(a), Value::Tensor(b))
            | (Value::Buffer(a), Value::Buffer(b))
            | (Value::Net(a), Value::Net(b)) => a == b,
            (Value::Block(a), Value::Block(b)) => a == b,
            (Value::Transfer(a), Value::Transfer(b)) => a == b,
            (Value::Dict(a), Value::Dict(b)) => Rc::ptr_eq(a, b),
            (Value::Record(_, a), Value::Record(_, b)) => Rc::ptr_eq(a, b),
            (Value::Class(a), Value::Class(b)) => a.number == b.number,
            (Value::Group(a), Value::Group(b)) => Rc::ptr_eq(a, b),
            (Value::Iterator(a), Value::Iterator(b)) => Rc::ptr_eq(a, b),
            (Value::Sequence(a), Value::Sequence(b)) => {
                let (left, right) = (a.items.borrow(), b.items.borrow());
                Rc::ptr_eq(a, b)
                    || (a.kind.is_interchangeable(b.kind)
                        && left.len() == right.len()
                        && left.iter().zip(right.iter()).all(|(a, b)| a.is_same(b)))
            }
            _ => false,
        }
    }

    fn expected(&self, role: &str, kind: &str) -> Error {
        match self.is_runtime_scalar() || matches!(self, Value::Element(_)) {
            true => Error::new(format!("{role} must be known at compile time")).needs_constant(),
            false => Error::new(format!("{role} must be {kind}, not {}", self.describe())),
        }
    }

    /// The number that this is at compile time, if any.
    pub fn number(&self) -> Option<f64> {
        match *self {
            Value::Bool(truth) => Some(f64::from(u8::from(truth))),
            Value::Int(Int::Known(n)) => Some(n as f64),
            Value::Float(x) => Some(x),
            _ => None,
        }
    }

    pub fn constant_number(&self, role: &str) -> Result<f64> {
        self.number().ok_or_else(|| self.expected(role, "a number"))
    }

    pub fn constant_int(&self, role: &str) -> Result<i64> {
        match *self {
            Value::Bool(truth) => Ok(truth.into()),
            Value::Int(Int::Known(n)) => Ok(n),
            _ => Err(self.expected(role, "an integer")),
        }
    }

    pub fn constant_ints(&self, role: &str) -> Result<Vec<i64>> {
        match self {
            Value::Int(_) => Ok(vec![self.constant_int(role)?]),
            Value::Sequence(sequence) => {
                sequence.items.borrow().iter().map(|item| item.constant_int(role)).collect()
            }
            _ => Err(self.expected(role, "a list of integers")),
        }
    }

    pub fn constant_str(&self, role: &str) -> Result<Rc<str>> {
        match self {
            Value::Str(text) => Ok(text.clone()),
            _ => Err(self.expected(role, "a string")),
        }
    }
}
