//! What may be done with the value of a row-major block, and with one of a single dimension.

use super::Evaluator;
use super::value::{Tiles, Value};
use crate::diagnostic::{Error, Result};
use crate::mlir::{Builder, OpName};
use crate::request::Layout;
use crate::{dialect, shape};

impl Tiles {
    pub fn layout(&self) -> Layout {
        dialect::layout_of(self.value)
    }

    /// Whether all its elements are one number, so that it suits either layout.
    fn is_uniform(&self) -> bool {
        matches!(self.value.op().name(), OpName::Fill | OpName::Splat)
    }
}

/// The layout that the operands of one elementwise function must have.
pub fn common(operands: &[Tiles]) -> Layout {
    let deciding = operands.iter().find(|tiles| !tiles.is_uniform());
    deciding.or(operands.first()).map_or(Layout::Tile, Tiles::layout)
}

impl<'a> Evaluator<'a, '_> {
    pub(super) fn laid_out(&self, tiles: Tiles, layout: Layout) -> Result<Tiles> {
        if tiles.layout() == layout {
            return Ok(tiles);
        }
        if !tiles.is_uniform() {
            let (own, other) = (tiles.layout().adjective(), layout.adjective());
            return Err(Error::new(format!("a {own} block meets a {other} one"))
                .help("a thread does not convert between them; `ttnn.to_layout` does"));
        }
        let filling = tiles.value.op();
        let value = Builder::after(filling).copy_of(filling).result();
        value.set_type(dialect::value_type_in(layout, &tiles.shape()));
        Ok(Tiles { value, ..tiles })
    }

    /// `model` is a block or a shape. A block gives the layout too, unless `layout` names one.
    pub(super) fn filled_like(
        &self,
        scalar: &Value<'a>,
        model: &Value<'a>,
        layout: Option<Value<'a>>,
    ) -> Result<Tiles> {
        let (own, shape) = match model {
            Value::Block(block) => {
                let buffer = &self.shared.buffers[block.buffer];
                (buffer.layout, buffer.shape.clone())
            }
            Value::Tiles(tiles) => (tiles.layout(), tiles.shape()),
            other => (Layout::Tile, other.constant_ints("`shape`")?),
        };
        let layout = match layout.map(|it| it.constant_str("`layout`")).transpose()? {
            None => own,
            Some(name) if name.contains("ROW_MAJOR") => Layout::RowMajor,
            Some(name) if name.contains("TILE") => Layout::Tile,
            Some(_) => {
                return Err(Error::new(
                    "`layout` must be `ttnn.TILE_LAYOUT` or `ttnn.ROW_MAJOR_LAYOUT`",
                ));
            }
        };
        if !shape::is_valid_in(layout, &shape) {
            let message = format!("a block cannot have the shape {}", shape::show(&shape));
            let help = format!("a shape counts {}, in one or more dimensions", layout.units());
            return Err(Error::new(message).help(help));
        }
        self.laid_out(self.filled(scalar, &shape)?, layout)
    }

    /// The operand of a function that looks across a block's elements.
    pub(super) fn tiled(&self, operand: &Value<'a>, what: &str) -> Result<Tiles> {
        let tiles = self.tiles(operand)?;
        match tiles.layout() {
            Layout::Tile => Ok(tiles),
            Layout::RowMajor => {
                Err(Error::new(format!("{what} is not supported on a row-major block"))
                    .help("make the tensor with `layout=ttnn.TILE_LAYOUT`"))
            }
        }
    }

    /// The operand of a function that needs rows and columns of tiles.
    pub(super) fn matrix(&self, operand: &Value<'a>, what: &str) -> Result<Tiles> {
        let tiles = self.tiled(operand, what)?;
        match tiles.shape() {
            own if own.len() < 2 => Err(Error::new(format!(
                "{what} needs two dimensions, and this block has the shape {}",
                shape::show(&own)
            ))
            .help("`ttl.block.unsqueeze(block, dims=[0])` makes it one row of tiles")),
            _ => Ok(tiles),
        }
    }
}
