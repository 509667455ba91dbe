//! `print` in a thread, which becomes tt-metal's device print.

use std::rc::Rc;

use ruff_python_ast::{
    ConversionFlag, Expr, ExprCall, ExprFString, FStringPart, InterpolatedStringElement,
};
use ttl_formats::site_map::Role;

use super::Evaluator;
use super::arguments::Arguments;
use super::objects::fields_of;
use super::sequences::Kind;
use super::value::{Int, TensorSlice, Value};
use crate::buffers::Buffer;
use crate::diagnostic::{Error, Result};
use crate::dialect::Access;
use crate::mlir::{Attr, OpName, Val};
use crate::request::Layout;
use crate::{format, shape};

/// Each printed page of a tensor is a copy in the kernel's code.
const MOST_PAGES: i64 = 16;

/// Text with a `{}` for each run-time integer, and other braces doubled.
#[derive(Default)]
struct Message {
    format: String,
    values: Vec<Val>,
    /// The positions of the values that are the bits of a float.
    floats: Vec<i64>,
}

impl Message {
    fn push(&mut self, text: &str) {
        self.format += &text.replace('{', "{{").replace('}', "}}");
    }

    fn into_constant(self) -> Result<Rc<str>> {
        match self.values.is_empty() {
            true => Ok(self.format.replace("{{", "{").replace("}}", "}").into()),
            false => {
                Err(Error::new("a string with run-time values can only be an argument of `print`")
                    .needs_constant())
            }
        }
    }
}

/// Spells a float as Python does.
fn float_text(x: f64) -> String {
    let text = format!("{x:?}").to_lowercase();
    match text.split_once('e') {
        Some((digits, exponent)) => format!("{digits}e{:+03}", exponent.parse().unwrap_or(0)),
        None => text,
    }
}

impl<'a> Evaluator<'a, '_> {
    pub(super) fn print(&mut self, call: &'a ExprCall) -> Result<()> {
        let options =
            ["sep", "end", "thread", "num_pages", "_dump_dst_registers", "label", "flush"];
        let keywords = Arguments { positional: Vec::new(), keywords: self.keywords(call)? };
        let ([], [separator, end, risc, pages, dump, label, _]) =
            keywords.bind("print", [], options)?;
        let text = |value: Option<Value<'a>>, default: &str| {
            value.map_or(Ok(default.into()), |value| value.constant_str("this option of `print`"))
        };
        let (separator, end, risc) = (text(separator, " ")?, text(end, "\n")?, text(risc, "")?);
        if !matches!(&*risc, "" | "unpack" | "math" | "pack") {
            return Err(Error::new("`thread` must be \"unpack\", \"math\" or \"pack\""));
        }
        let mut message = Message::default();
        if dump.is_some_and(|dump| dump.number() != Some(0.0)) {
            message.push(&format!("{}: DST holds nothing between statements", text(label, "DST")?));
        }
        let mut objects = Vec::new();
        let mut before = "";
        for argument in &call.arguments.args {
            if let Expr::FString(text) = argument {
                message.push(std::mem::replace(&mut before, &separator));
                self.append_f_string(&mut message, text)?;
                continue;
            }
            for value in self.elements(std::slice::from_ref(argument))? {
                message.push(std::mem::replace(&mut before, &separator));
                match value {
                    Value::Block(_) | Value::Tiles(_) | Value::Tensor(_) => objects.push(value),
                    other => self.append(&mut message, &other)?,
                }
            }
        }
        message.push(&end);
        let risc = match (self.role, &*risc) {
            (Some(Role::Compute), "") if objects.is_empty() => "math",
            (Some(Role::Compute), "") => "unpack",
            (Some(Role::Compute) | None, risc) => risc,
            _ => "",
        };
        let attrs = [("format", Attr::Text(&message.format)), ("risc", Attr::Text(risc))];
        let print = self.at_expression().op(OpName::Print, &message.values, &attrs);
        if !message.floats.is_empty() {
            print.set("floats", Attr::Ints(&message.floats));
        }
        let pages = pages.map_or(Ok(1), |pages| pages.constant_int("`num_pages`"))?;
        objects.iter().try_for_each(|object| self.print_tiles(object, pages))
    }

    fn print_tiles(&mut self, object: &Value<'a>, pages: i64) -> Result<()> {
        match *object {
            Value::Tensor(tensor) => return self.print_pages(tensor, pages),
            Value::Block(block) if self.role != Some(Role::Compute) => {
                self.finish_receives_into(block);
                let buffer = &self.shared.buffers[block.buffer];
                self.print_contents(block.handle, buffer.layout, &buffer.shape);
            }
            _ => {
                let tiles = self.tiles(object)?;
                self.print_contents(tiles.value, tiles.layout(), &tiles.shape());
            }
        }
        Ok(())
    }

    fn print_contents(&self, contents: Val, layout: Layout, shape: &[i64]) {
        let print = self.at_expression().op(OpName::PrintTiles, &[contents], &[]);
        if let (Layout::RowMajor, [outer @ .., width]) = (layout, shape) {
            print.set("rows", Attr::Ints(&[outer.iter().product(), *width]));
        }
    }

    /// A page is a tile, or a row of a row-major tensor.
    fn print_pages(&mut self, tensor: usize, pages: i64) -> Result<()> {
        self.require_role(false, "printing a tensor")?;
        let described = &self.shared.request.tensors[tensor];
        let (layout, format) = (described.layout, format::named(&described.dtype)?);
        let mut grid = described.extents();
        let row = grid.pop_if(|_| layout == Layout::RowMajor);
        let pages = pages.min(grid.iter().product());
        if pages > MOST_PAGES {
            return Err(Error::new(format!("`num_pages` can be at most {MOST_PAGES}")));
        }
        let page_shape = row.map_or(vec![1, 1], |width| vec![width.max(1)]);
        let width = row.map(|width| format!("_{width}")).unwrap_or_default();
        let name = format!("printed_{}{width}_{}", format.name(), self.outline.name);
        let buffers = &mut self.shared.buffers;
        let buffer = match buffers.find_added(&name) {
            Some(buffer) => buffer,
            None => buffers.push(Buffer::added(&name, format, layout, page_shape.clone()))?,
        };
        for page in 0..pages {
            let index = (grid.iter().zip(shape::strides(&grid)))
                .map(|(extent, stride)| page / stride % extent);
            let bounds = index.map(|index| (index, index + 1)).chain(row.map(|width| (0, width)));
            let bounds =
                bounds.map(|(start, stop)| (Int::Known(start), Int::Known(stop))).collect();
            let block = self.acquire(Access::Reserve, buffer);
            self.transfer(OpName::Read, &TensorSlice { tensor, bounds }, block)?;
            let at = self.at_expression();
            at.release(Access::Reserve, block.handle);
            let filled = at.acquire(Access::Wait, buffer);
            self.print_contents(filled, layout, &page_shape);
            at.release(Access::Wait, filled);
        }
        Ok(())
    }

    fn append(&self, message: &mut Message, value: &Value<'a>) -> Result<()> {
        if let Some((class, fields)) = fields_of(value) {
            message.push(&format!("{}(", class.name));
            for (index, (name, field)) in class.fields.iter().zip(&fields).enumerate() {
                message.push(&format!("{}{name}=", if index > 0 { ", " } else { "" }));
                self.append_quoted(message, field)?;
            }
            message.push(")");
            return Ok(());
        }
        match value {
            Value::None => message.push("None"),
            Value::Bool(truth) => message.push(if *truth { "True" } else { "False" }),
            Value::Int(Int::Known(n)) => message.push(&n.to_string()),
            Value::Float(x) => message.push(&float_text(*x)),
            Value::Str(text) => message.push(text),
            Value::Dtype(name) => message.push(name),
            Value::Int(_) | Value::Condition(_) => {
                message.values.push(self.int_value(&self.to_int(value, "")?)?);
                message.format += "{}";
            }
            Value::Element(bits) => {
                message.floats.push(message.values.len() as i64);
                message.values.push(self.scalar("same_bits", &[*bits], crate::mlir::int_type()));
                message.format += "{}";
            }
            Value::Sequence(sequence) => {
                super::sets::check_has_order(sequence)?;
                let (open, close) = match (sequence.kind, sequence.items.borrow().len()) {
                    (Kind::List(_), _) => ("[", "]"),
                    (Kind::Set, 0) => ("set(", ")"),
                    (Kind::Set, _) => ("{", "}"),
                    (_, 1) => ("(", ",)"),
                    _ => ("(", ")"),
                };
                message.push(open);
                for (index, item) in sequence.items.borrow().iter().enumerate() {
                    message.push(if index > 0 { ", " } else { "" });
                    self.append_quoted(message, item)?;
                }
                message.push(close);
            }
            Value::Dict(dictionary) => {
                message.push("{");
                for (index, (key, item)) in dictionary.entries.borrow().iter().enumerate() {
                    message.push(if index > 0 { ", " } else { "" });
                    self.append_quoted(message, key)?;
                    message.push(": ");
                    self.append_quoted(message, item)?;
                }
                message.push("}");
            }
            Value::Buffer(index) => {
                let buffer = &self.shared.buffers[*index];
                let (name, count, shape) =
                    (&buffer.name, buffer.block_count, shape::show(&buffer.shape));
                message.push(&format!(
                    "{name}: {count} blocks of {shape} {} {}",
                    buffer.format.name(),
                    buffer.layout.units()
                ));
            }
            other => {
                return Err(Error::new(format!(
                    "{} cannot become text in a thread",
                    other.describe()
                )));
            }
        }
        Ok(())
    }

    /// Python's `repr`.
    fn append_quoted(&self, message: &mut Message, value: &Value<'a>) -> Result<()> {
        let Value::Str(text) = value else { return self.append(message, value) };
        let quote = if text.contains('\'') && !text.contains('"') { '"' } else { '\'' };
        let escaped = text.chars().map(|c| match c {
            '\\' | '\n' | '\r' | '\t' => c.escape_default().to_string(),
            _ if c == quote => format!("\\{c}"),
            _ if c.is_control() => format!("\\x{:02x}", u32::from(c)),
            _ => c.to_string(),
        });
        message.push(&format!("{quote}{}{quote}", String::from_iter(escaped)));
        Ok(())
    }

    fn append_f_string(&mut self, message: &mut Message, text: &'a ExprFString) -> Result<()> {
        for part in &text.value {
            let elements = match part {
                FStringPart::Literal(literal) => {
                    message.push(literal);
                    continue;
                }
                FStringPart::FString(text) => &text.elements,
            };
            for element in elements {
                match element {
                    InterpolatedStringElement::Literal(literal) => message.push(literal),
                    InterpolatedStringElement::Interpolation(field)
                        if field.format_spec.is_some()
                            || field.conversion == ConversionFlag::Ascii =>
                    {
                        return Err(Error::at(
                            self.span(field),
                            "a format cannot be compiled in a thread",
                        ));
                    }
                    InterpolatedStringElement::Interpolation(field) => {
                        field.debug_text.iter().for_each(|text| message.push(text.as_str()));
                        let value = self.expression(&field.expression)?;
                        match (field.conversion, &field.debug_text) {
                            (ConversionFlag::Repr, _) | (ConversionFlag::None, Some(_)) => {
                                self.append_quoted(message, &value)?
                            }
                            _ => self.append(message, &value)?,
                        }
                    }
                }
            }
        }
        Ok(())
    }

    pub(super) fn constant_f_string(&mut self, text: &'a ExprFString) -> Result<Value<'a>> {
        let mut message = Message::default();
        self.append_f_string(&mut message, text)?;
        message.into_constant().map(Value::Str)
    }

    /// Python's `str`.
    pub(super) fn text_of(&self, value: &Value<'a>) -> Result<Rc<str>> {
        let mut message = Message::default();
        self.append(&mut message, value)?;
        message.into_constant()
    }
}
