//! The Chrome trace format. It has only two levels, so a node is a process and a RISC a thread.
//!
//! Events are put together from pieces that serde_json has escaped once for each site, which is
//! several times faster than serialising each event.

use std::collections::BTreeSet;
use std::io::{self, Write};

use foldhash::HashMap;
use serde_json::json;

use super::labels::Label;
use super::timeline::{CRITICAL_PATH, Owner, TraceWriter};
use crate::track::Track;

const BUFFER_BYTES: usize = 256 << 10;

pub(super) struct Chrome<W> {
    out: W,
    buffer: Vec<u8>,
    /// The process and thread id of each.
    ids: HashMap<Owner, (usize, usize)>,
    /// The selected track's part of an event.
    track: Vec<u8>,
    /// Each label's part of an event, up to the end of its arguments.
    labels: Vec<String>,
}

impl<W: Write> Chrome<W> {
    pub fn new(out: W) -> Self {
        let buffer = Vec::with_capacity(2 * BUFFER_BYTES);
        Self { out, buffer, ids: HashMap::default(), track: Vec::new(), labels: Vec::new() }
    }

    fn event(&mut self, event: &serde_json::Value) -> io::Result<()> {
        write!(self.buffer, ",\n{event}")?;
        self.flush_if_full()
    }

    fn name(&mut self, level: &str, (pid, tid): (usize, usize), name: &str) -> io::Result<()> {
        let metadata = |key: &str, args| json!({"ph": "M", "name": format!("{level}_{key}"), "pid": pid, "tid": tid, "args": args});
        self.event(&metadata("name", json!({"name": name})))?;
        self.event(&metadata("sort_index", json!({"sort_index": tid})))
    }

    fn flush_if_full(&mut self) -> io::Result<()> {
        if self.buffer.len() >= BUFFER_BYTES {
            self.out.write_all(&self.buffer)?;
            self.buffer.clear();
        }
        Ok(())
    }

    fn push(&mut self, text: &str) {
        self.buffer.extend_from_slice(text.as_bytes());
    }

    fn push_microseconds(&mut self, nanoseconds: u64) {
        self.push(itoa::Buffer::new().format(nanoseconds / 1000));
        let digit = |place: u64| b'0' + (nanoseconds / place % 10) as u8;
        self.buffer.extend_from_slice(&[b'.', digit(100), digit(10), digit(1)]);
    }
}

fn label_text(label: &Label) -> String {
    let source =
        label.source.as_ref().map_or("unknown".to_owned(), |(file, line)| format!("{file}:{line}"));
    let code =
        label.code.as_ref().map(|code| format!(",\"code\":{}", json!(code))).unwrap_or_default();
    format!(
        ",\"ph\":\"X\",\"name\":{},\"args\":{{\"source\":{}{code}",
        json!(label.name),
        json!(source)
    )
}

impl<W: Write> TraceWriter for Chrome<W> {
    const OUTER_FIRST: bool = false;

    fn begin(
        &mut self,
        title: &str,
        chips: &[u32],
        rows: &BTreeSet<Owner>,
        labels: &[Label],
    ) -> io::Result<()> {
        self.labels = labels.iter().map(label_text).collect();
        let first =
            json!({"ph": "M", "name": "process_labels", "pid": 1, "args": {"labels": title}});
        write!(self.buffer, "{{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n{first}")?;
        let mut next_id = 1..;
        let mut new_id = || next_id.next().unwrap_or_default();
        for &chip in chips {
            let pid = new_id();
            self.ids.insert(Owner::Chip(chip), (pid, pid));
            self.name("process", (pid, pid), &format!("Chip {chip} NoC"))?;
            if rows.contains(&Owner::CriticalPath(chip)) {
                let ids = (new_id(), new_id());
                self.ids.insert(Owner::CriticalPath(chip), ids);
                self.name("process", (ids.0, ids.0), &format!("Chip {chip} {CRITICAL_PATH}"))?;
                self.name("thread", ids, CRITICAL_PATH)?;
            }
            let on_chip: Vec<Track> =
                rows.iter().filter_map(Owner::track).filter(|t| t.place.chip == chip).collect();
            for riscs in on_chip.chunk_by(|a, b| a.place == b.place) {
                let (pid, node) = (new_id(), riscs[0].place.node);
                self.name(
                    "process",
                    (pid, pid),
                    &format!("Chip {chip} node ({},{})", node.x, node.y),
                )?;
                for (row, name) in riscs.iter().flat_map(|&track| Owner::of_risc(track, rows)) {
                    let ids = (pid, new_id());
                    self.ids.insert(row, ids);
                    self.name("thread", ids, &name)?;
                }
            }
        }
        Ok(())
    }

    fn select(&mut self, row: Owner) -> io::Result<()> {
        let (pid, tid) = self.ids[&row];
        let category = match &row {
            Owner::Risc(track) | Owner::OwnZones(track) => track.processor.name(),
            Owner::Chip(_) | Owner::CriticalPath(_) => CRITICAL_PATH,
        };
        self.track.clear();
        write!(self.track, ",\n{{\"pid\":{pid},\"tid\":{tid},\"cat\":\"{category}\",\"ts\":")
    }

    fn zone(
        &mut self,
        label: &Label,
        start: u64,
        end: u64,
        launch: Option<&str>,
    ) -> io::Result<()> {
        self.buffer.extend_from_slice(&self.track);
        self.push_microseconds(start);
        self.push(",\"dur\":");
        self.push_microseconds(end - start);
        self.buffer.extend_from_slice(self.labels[label.index].as_bytes());
        if let Some(launch) = launch {
            self.push(",\"launch\":");
            serde_json::to_writer(&mut self.buffer, launch)?;
        }
        self.push("}}");
        self.flush_if_full()
    }

    fn instant(&mut self, name: &str, time: u64) -> io::Result<()> {
        self.buffer.extend_from_slice(&self.track);
        self.push_microseconds(time);
        write!(self.buffer, ",\"ph\":\"i\",\"s\":\"t\",\"name\":{}}}", json!(name))?;
        self.flush_if_full()
    }

    fn counter(&mut self, owner: Owner, name: &str, time: u64, value: f64) -> io::Result<()> {
        let name = match owner {
            Owner::Chip(_) | Owner::CriticalPath(_) => name.to_owned(),
            Owner::Risc(track) | Owner::OwnZones(track) => format!("{} {name}", track.processor),
        };
        let (pid, time) = (self.ids[&owner].0, time as f64 / 1000.0);
        self.event(
            &json!({"ph": "C", "name": name, "pid": pid, "ts": time, "args": {"value": value}}),
        )
    }

    fn finish(&mut self) -> io::Result<()> {
        self.push("\n]}\n");
        self.out.write_all(&self.buffer)?;
        self.out.flush()
    }
}
