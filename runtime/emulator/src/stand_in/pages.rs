//! Values to and from the bytes of pages: tilizing, padding and rounding.

use std::borrow::Cow;
use std::ops::Range;

use super::error::{Result, require};
use super::layout::{Layout, Paging, TILE};
use super::values::{Kind, Values, room_for};
use crate::DataFormat;
use crate::format::{TILE_VALUES, face_index, to_bfloat16};

impl Paging {
    /// Gives `store` the number and the bytes of each page.
    pub fn encode(
        &self,
        values: &Values,
        pad_value: f64,
        mut store: impl FnMut(usize, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let kind = Kind::of(self.format);
        let values = match values.kind == kind {
            true => Cow::Borrowed(values),
            false => Cow::Owned(values.map(kind, |number| number)),
        };
        let mut page = vec![0; self.page_height() * self.page_width];
        let mut bytes = vec![0; self.page_bytes()];
        for index in 0..self.pages() {
            page.fill(kind.word(pad_value));
            for (row, span) in page.chunks_mut(self.page_width).zip(self.rows_of(index)) {
                row[..span.len()].copy_from_slice(&values.words()[span]);
            }
            self.encode_page(&page, &mut bytes);
            store(index, &bytes)?;
        }
        Ok(())
    }

    /// The inverse of [`encode`](Self::encode): `load` fills in the bytes of each page.
    pub fn decode(&self, mut load: impl FnMut(usize, &mut [u8]) -> Result<()>) -> Result<Values> {
        let (count, mut words) = room_for(&self.shape)?;
        words.resize(count, 0);
        let mut page = vec![0; self.page_height() * self.page_width];
        let mut bytes = vec![0; self.page_bytes()];
        for index in 0..self.pages() {
            load(index, &mut bytes)?;
            self.decode_page(&bytes, &mut page);
            for (row, span) in page.chunks(self.page_width).zip(self.rows_of(index)) {
                let length = span.len();
                words[span].copy_from_slice(&row[..length]);
            }
        }
        Values::from_words(Kind::of(self.format), &self.shape, words)
    }

    /// The values as they would read back from these pages.
    pub fn rounded(&self, values: &Values) -> Result<Values> {
        self.unpacked(&self.packed(values)?)
    }

    /// All pages, one after another.
    pub fn packed(&self, values: &Values) -> Result<Vec<u8>> {
        let mut stored = Vec::with_capacity(self.pages() * self.page_bytes());
        self.encode(values, 0.0, |_, bytes| {
            stored.extend_from_slice(bytes);
            Ok(())
        })?;
        Ok(stored)
    }

    pub fn unpacked(&self, stored: &[u8]) -> Result<Values> {
        let (found, needed) = (stored.len(), self.pages() * self.page_bytes());
        require!(found == needed, "the shape {:?} takes {needed} bytes, not {found}", self.shape);
        self.decode(|index, bytes| {
            bytes.copy_from_slice(&stored[index * bytes.len()..][..bytes.len()]);
            Ok(())
        })
    }

    /// The values in each row of a page, without the padding.
    fn rows_of(&self, page: usize) -> impl Iterator<Item = Range<usize>> + use<> {
        let (_, rows, columns) = self.matrices();
        let (height, across) = (self.page_height(), columns.div_ceil(self.page_width));
        let down = rows.div_ceil(height);
        let (matrix, top) = (page / across / down, page / across % down * height);
        let left = page % across * self.page_width;
        let width = self.page_width.min(columns - left);
        (top..rows.min(top + height)).map(move |row| {
            let start = (matrix * rows + row) * columns + left;
            start..start + width
        })
    }

    /// Whether the emulator's own tile codec applies. It would round integers to `f32`.
    fn holds_float_tiles(&self) -> bool {
        self.layout == Layout::Tile && !self.format.is_integer()
    }

    /// The bytes of the value that comes `index`th in a page, counted row by row.
    fn bytes_of(&self, index: usize) -> Range<usize> {
        let size = self.format.value_bytes().unwrap_or(0);
        let tiled = self.layout == Layout::Tile;
        let start = size * if tiled { face_index(index / TILE, index % TILE) } else { index };
        start..start + size
    }

    fn encode_page(&self, page: &[u32], bytes: &mut [u8]) {
        if self.holds_float_tiles() {
            let tile: [f32; TILE_VALUES] = std::array::from_fn(|i| f32::from_bits(page[i]));
            return self.format.encode_tile(&tile, bytes);
        }
        for (index, &word) in page.iter().enumerate() {
            let word = match self.format {
                DataFormat::Bfloat16 => to_bfloat16(f32::from_bits(word)).into(),
                _ => word,
            };
            for (slot, byte) in bytes[self.bytes_of(index)].iter_mut().zip(word.to_le_bytes()) {
                *slot = byte;
            }
        }
    }

    fn decode_page(&self, bytes: &[u8], page: &mut [u32]) {
        if self.holds_float_tiles() {
            let mut tile = [0.0; TILE_VALUES];
            self.format.decode_tile(bytes, &mut tile);
            return page.copy_from_slice(&tile.map(f32::to_bits));
        }
        let shift = if self.format == DataFormat::Bfloat16 { 16 } else { 0 };
        for (index, word) in page.iter_mut().enumerate() {
            let stored = bytes[self.bytes_of(index)].iter().rev();
            *word = stored.fold(0, |word, &byte| word << 8 | u32::from(byte)) << shift;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pages(paging: &Paging, values: &Values) -> Vec<Vec<u8>> {
        let mut pages = Vec::new();
        let keep = |_, bytes: &[u8]| {
            pages.push(bytes.to_vec());
            Ok(())
        };
        paging.encode(values, 255.0, keep).unwrap();
        pages
    }

    #[test]
    fn each_matrix_is_padded_to_tiles_of_its_own() {
        let values = Values::generate(Kind::Unsigned, &[2, 2, 33], |i| i as f64).unwrap();
        let paging = Paging::new(values.shape(), DataFormat::UInt8, Layout::Tile, None).unwrap();
        let pages = pages(&paging, &values);
        assert_eq!(pages.len(), 4);
        // Row 1 of the first face, and row 0 of the second.
        assert_eq!((pages[0][16], pages[0][256]), (33, 16));
        assert_eq!((pages[1][0], pages[1][1], pages[1][16], pages[1][32]), (32, 255, 65, 255));
        assert_eq!(pages[2][0], 66);
    }

    #[test]
    fn integers_keep_all_32_bits() {
        let values = Values::from_words(Kind::Unsigned, &[1], vec![0xFFFF_FFFD]).unwrap();
        let paging = Paging::new(&[1], DataFormat::UInt32, Layout::Tile, None).unwrap();
        assert_eq!(paging.rounded(&values).unwrap().words(), [0xFFFF_FFFD]);
    }
}
