//! The buffers, pipes and semaphores that an operation without hand-written threads makes as it goes.
//!
//! Only the Python side knows how each of its functions makes a buffer. So the front end stops at a
//! call that it has no buffer for, and is run again once that side has made it.

use serde_json::json;

use super::Evaluator;
use super::arguments::Arguments;
use super::value::Value;
use crate::diagnostic::{Error, Result};
use crate::nets::Net;
use crate::request::Pipe;

/// Python's own pipes have the numbers below this one.
const FIRST_PIPE_ID: u32 = 1 << 30;

impl<'a> Evaluator<'a, '_> {
    pub(super) fn require_body(&self, what: &str) -> Result<()> {
        match self.role {
            None => Ok(()),
            Some(_) => Err(Error::new(format!("`{what}` cannot be called in a thread"))
                .help("call it in the operation's body, and use the result in the thread")),
        }
    }

    pub(super) fn make_buffer(
        &mut self,
        maker: &str,
        arguments: Arguments<'a>,
    ) -> Result<Value<'a>> {
        self.require_body(&format!("ttl.{maker}"))?;
        // Each buffer has memory of its own, so a group needs to be nothing.
        if maker == "make_dfb_allocation_group" {
            return arguments.bind(maker, [], []).map(|_| Value::None);
        }
        let positional = arguments.positional.iter().map(for_python).collect::<Result<Vec<_>>>()?;
        let keywords =
            arguments.keywords.iter().map(|(name, value)| Ok((name, for_python(value)?)));
        let call = json!([maker, positional, keywords.collect::<Result<Vec<_>>>()?]).to_string();
        // A loop is erased to be unrolled, and then makes its buffers again.
        self.made.retain(|(_, mark)| !mark.is_erased());
        let request = self.shared.request;
        let found = (0..request.buffers.len()).find(|&index| {
            request.buffers[index].call.as_ref() == Some(&call)
                && self.made.iter().all(|&(other, _)| other != index)
        });
        let Some(index) = found else {
            self.shared.unmade_buffer = Some(call);
            return Err(Error::new(
                request.refusal.as_deref().unwrap_or("this buffer was not made"),
            ));
        };
        self.made.push((index, self.builder.nowhere().int(0).op()));
        Ok(Value::Buffer(index))
    }

    /// A buffer goes by the first name that it gets.
    pub(super) fn name_buffers(&mut self, name: &str, value: &Value<'a>) {
        let items: Vec<_> = match value {
            _ if self.role.is_some() || name.starts_with('$') => return,
            Value::Buffer(index) => return self.shared.buffers.name_if_unnamed(*index, name),
            Value::Sequence(items) => items.to_vec(),
            _ => return,
        };
        for (index, item) in items.iter().enumerate() {
            if matches!(item, Value::Buffer(_) | Value::Sequence(_)) {
                self.name_buffers(&format!("{name}[{index}]"), item);
            }
        }
    }

    pub(super) fn make_pipe(&mut self, arguments: Arguments<'a>) -> Result<Value<'a>> {
        let ([source, destination], []) = arguments.bind("ttl.Pipe", ["src", "dst"], [])?;
        let (source, destination) = (self.nodes(&source)?, self.nodes(&destination)?);
        if !source.is_one {
            return Err(Error::new("a pipe has one source"));
        }
        let ragged_rows = destination.is_ragged.then_some(self.shared.request.grid[1]);
        let [from, first, last] = [source.first, destination.first, destination.last].map(|node| {
            let [x, y] = node.map(|part| Value::Int(part).constant_int("the end of a pipe"));
            Ok([x? as u32, y? as u32])
        });
        // Two threads that each make a pipe mean the same one, which only its ends can tell.
        let id = self.role.is_none().then(|| FIRST_PIPE_ID + self.next_number());
        let pipe = Pipe {
            source: from?,
            first: first?,
            last: last?,
            linear: source.linear,
            ragged_rows,
            id,
        };
        match pipe.fits(self.shared.request.grid) {
            true => Ok(Value::pipe(pipe)),
            false => Err(Error::new("this pipe leaves the grid")),
        }
    }

    pub(super) fn make_net(&mut self, arguments: Arguments<'a>) -> Result<Value<'a>> {
        self.require_body("ttl.PipeNet")?;
        let ([pipes], []) = arguments.bind("ttl.PipeNet", ["pipes"], [])?;
        let pipes: Option<Vec<_>> = self.items(&pipes)?.iter().map(Value::constant_pipe).collect();
        let Some(pipes) = pipes.filter(|pipes| !pipes.is_empty()) else {
            return Err(Error::new("a pipe net needs a list of one or more `ttl.Pipe`"));
        };
        self.shared.nets.push(Net::new(&pipes, self.shared.request.grid));
        Ok(Value::Net(self.shared.nets.len() - 1))
    }
}

/// Describes a value as `ttl/_unified.py` reads it.
fn for_python(value: &Value<'_>) -> Result<serde_json::Value> {
    Ok(match value {
        Value::None => json!(null),
        Value::Str(text) => json!(**text),
        Value::Dtype(name) => json!(name),
        Value::Float(x) => json!(x),
        Value::Tensor(index) => json!({"tensor": index}),
        Value::Buffer(index) => json!({"buffer": index}),
        Value::Sequence(items) => items.to_vec().iter().map(for_python).collect::<Result<_>>()?,
        other => json!(other.constant_int("an argument that makes a buffer")?),
    })
}
