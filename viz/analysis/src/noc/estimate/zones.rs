//! The zones of a trace, kept so that each transfer can name the ones around it.

use foldhash::HashMap;

/// One execution of a zone.
#[derive(Debug)]
pub(super) struct Zone {
    pub name: u32,
    /// How many zones of this name its RISC entered before.
    pub occurrence: u32,
    pub parent: Option<u32>,
    pub start: i64,
    /// `None` if the trace does not close it.
    pub end: Option<i64>,
}

/// The zones of one RISC, in the order of their starts.
#[derive(Debug, Default)]
pub(super) struct Zones {
    pub all: Vec<Zone>,
    open: Vec<u32>,
    entered: HashMap<u32, u32>,
}

impl Zones {
    /// Deeper nesting means that ends were lost; such zones become siblings.
    const DEEPEST: usize = 48;

    pub fn innermost(&self) -> Option<u32> {
        self.open.last().copied()
    }

    pub fn enter(&mut self, name: u32, time: i64) {
        self.close_from(Self::DEEPEST, time);
        let (parent, entered) = (self.innermost(), self.entered.entry(name).or_default());
        self.open.push(self.all.len() as u32);
        self.all.push(Zone { name, occurrence: *entered, parent, start: time, end: None });
        *entered += 1;
    }

    /// An end without a start is passed over.
    pub fn leave(&mut self, name: u32, time: i64) {
        if let Some(depth) =
            self.open.iter().rposition(|&zone| self.all[zone as usize].name == name)
        {
            self.close_from(depth, time);
        }
    }

    fn close_from(&mut self, depth: usize, time: i64) {
        for zone in self.open.drain(depth.min(self.open.len())..) {
            self.all[zone as usize].end = Some(time);
        }
    }
}
