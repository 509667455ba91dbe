//! Python locations, as ops carry them.

use melior::ir::{Identifier, Location};

use super::{context, interned};
use crate::source::Position;

/// Where in its thread's source file an op comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub start: Position,
    pub end: Position,
    /// Which evaluation of the statement made the op: unrolling and inlining make several.
    pub instance: u32,
}

fn text(identifier: Identifier<'static>) -> &'static str {
    // SAFETY: identifiers are interned in the context.
    unsafe { interned(mlir_sys::mlirIdentifierStr(identifier.to_raw())) }
}

impl Place {
    /// Code that belongs to no line has this place.
    pub const NOWHERE: Self = {
        let position = Position { line: 0, column: 0 };
        Self { start: position, end: position, instance: 0 }
    };

    pub fn line(self) -> u32 {
        self.start.line
    }

    pub(super) fn to_location(self, file: &str) -> Location<'static> {
        if self == Self::NOWHERE {
            return Location::unknown(context());
        }
        let [line, column, end_line, end_column] =
            [self.start.line, self.start.column, self.end.line, self.end.column]
                .map(|n| n as usize);
        let range =
            Location::file_line_col_range(context(), file, line, column, end_line, end_column);
        Location::name(context(), &self.instance.to_string(), range)
    }

    /// The file and place in `location`, however it is wrapped.
    pub(super) fn from_location(location: Location<'static>) -> Option<(&'static str, Self)> {
        if location.is_name() {
            let (file, place) = Self::from_location(location.name_child_location())?;
            let instance = text(location.name_value()).parse();
            Some((file, Self { instance: instance.unwrap_or(0), ..place }))
        } else if location.is_call_site() {
            Self::from_location(location.call_site_callee())
        } else if location.is_fused() {
            (0..location.fused_num_locations())
                .find_map(|index| Self::from_location(location.fused_location(index)))
        } else if location.is_file_line_col_range() {
            let position = |line, column| Position { line: line as u32, column: column as u32 };
            let start = position(
                location.file_line_col_range_start_line(),
                location.file_line_col_range_start_column(),
            );
            let end = position(
                location.file_line_col_range_end_line(),
                location.file_line_col_range_end_column(),
            );
            let file = text(location.file_line_col_range_filename());
            (start.line > 0).then_some((file, Self { start, end, instance: 0 }))
        } else {
            None
        }
    }
}
