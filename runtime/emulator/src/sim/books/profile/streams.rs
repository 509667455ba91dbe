//! What grows with a launch's length, and so goes to files: its zones, and the hand-overs from
//! which its critical path is traced back.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;

use ttl_chip::{NocCoord, Risc};
use ttl_formats::output::Draft;
use ttl_formats::site_map::Role;
use ttl_formats::timeline::{CHUNK_ITEMS, Chunk, Leg, ZoneChunk};

use crate::grid::Grid;
use crate::sim::scheduler::CoreId;

/// How many links are in memory at a time.
const BLOCK: usize = 1 << 16;

/// A thread went on because of another: the link before, the time, and that other's RISC.
type Link = [u64; 3];

pub(in crate::sim::books) struct Streams {
    draft: Draft,
    out: BufWriter<File>,
    /// The first failure, which is reported when the launch has ended.
    outcome: io::Result<()>,
    /// Links are numbered from 1. Full blocks go to an unnamed file.
    links: Vec<Link>,
    full_blocks: u64,
    spill: Option<File>,
}

impl Streams {
    pub fn create(path: &Path) -> io::Result<Self> {
        fs::create_dir_all(path.with_file_name(""))?;
        let draft = Draft::new(path)?;
        let out = BufWriter::with_capacity(1 << 16, draft.file().try_clone()?);
        let links = vec![Link::default()];
        Ok(Self { draft, out, outcome: Ok(()), links, full_blocks: 0, spill: None })
    }

    pub fn write(&mut self, (node, risc): (NocCoord, Risc), after: u64, zones: &ZoneChunk) {
        if self.outcome.is_ok() {
            self.outcome = zones.write(node, risc, after, &mut self.out);
        }
    }

    /// Returns the new link's number.
    pub fn link(&mut self, before: u64, time: u64, from: CoreId) -> u64 {
        if self.links.len() == BLOCK {
            if self.outcome.is_ok() {
                self.outcome = self.spill_block();
            }
            self.links.clear();
            self.full_blocks += 1;
        }
        self.links.push([before, time, from.index() as u64]);
        self.full_blocks * BLOCK as u64 + self.links.len() as u64 - 1
    }

    fn spill_block(&mut self) -> io::Result<()> {
        let file = match &mut self.spill {
            Some(file) => file,
            none => none.insert(tempfile::tempfile()?),
        };
        file.write_all(bytemuck::cast_slice(&self.links))
    }

    /// Writes the critical path that ends with `last`, and gives the file its name.
    pub fn finish(mut self, grid: &Grid, start: u64, last: (u64, u64, CoreId)) -> io::Result<()> {
        std::mem::replace(&mut self.outcome, Ok(()))?;
        let (mut number, mut end, mut core) = last;
        let mut legs = Vec::new();
        loop {
            let [before, time, from] = if number == 0 { [0, start, 0] } else { self.get(number)? };
            let risc =
                if Role::of(core.risc()) == Role::Compute { Risc::Trisc1 } else { core.risc() };
            let (node, duration) = (grid.physical(core.node()), end.saturating_sub(time));
            legs.push(Leg { node, risc, start: time - start, duration });
            if legs.len() == CHUNK_ITEMS || number == 0 {
                Chunk::CriticalPath(std::mem::take(&mut legs)).write(&mut self.out)?;
            }
            if number == 0 {
                break;
            }
            (number, end, core) = (before, time, CoreId::at(from as usize));
        }
        self.out.flush()?;
        self.draft.publish()
    }

    /// Numbers must come in falling order, so that each block is read once.
    fn get(&mut self, number: u64) -> io::Result<Link> {
        let block = number / BLOCK as u64;
        if let Some(file) = self.spill.as_ref().filter(|_| block < self.full_blocks) {
            self.links.resize(BLOCK, Link::default());
            let offset = block * (BLOCK * size_of::<Link>()) as u64;
            file.read_exact_at(bytemuck::cast_slice_mut(&mut self.links), offset)?;
            self.full_blocks = block;
        }
        Ok(self.links[number as usize % BLOCK])
    }
}
