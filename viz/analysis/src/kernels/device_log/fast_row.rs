//! Reads a row by recognising its parts from earlier rows.
//!
//! ```text
//! 0,1,1,BRISC, 30530, 17094315941, 0, 1024,,, BRISC-FW,ZONE_START,433,brisc.cc,
//! └─ track ──┘ timer  time         data └ ids ┘ └─ site ────────────────────────┘
//! ```
//!
//! The track and the site are looked up by their bytes, which `row` has read once before. So this
//! file knows nothing of dialects, and hands back every line that it does not recognise.
//!
//! Without it, `ttl-trace zones` takes seven times the CPU time on the 200 MB log of the benchmark.

use foldhash::HashMap;

use super::header::Layout;
use super::row::{PERFORMANCE_COUNTER_ID, Row, launch_id};
use crate::kernels::clock::LATEST_TIME;
use crate::kernels::markers::MarkerKind;
use crate::kernels::zone_site::SiteId;
use crate::track::{LaunchId, Track};

/// When a cache has this many entries it starts afresh, so that memory stays bounded.
const CACHED: usize = 1 << 16;

/// The parts of a row that change from one to the next.
pub(super) struct FastRow {
    pub time: i64,
    pub data: u64,
    pub site: SiteId,
    pub kind: MarkerKind,
    /// The track or the launch may differ from those of the row before.
    pub new_run: bool,
}

#[derive(Clone, Copy)]
enum Site {
    Named(SiteId, MarkerKind),
    Nameless,
}

/// A site's bytes, and the entry that came after it last time. Kernels loop, so that is
/// nearly always the one that comes next.
struct Entry {
    bytes: Box<[u8]>,
    site: Site,
    next: usize,
}

/// Bytes that the next row is likely to begin a part with.
#[derive(Default)]
struct Prefix {
    bytes: Vec<u8>,
    /// If they are few, the same as one word, and which of its bits they fill.
    word: Option<(u128, u128)>,
}

impl Prefix {
    fn set(&mut self, bytes: &[u8]) {
        bytes.clone_into(&mut self.bytes);
        let mut word = [0; 16];
        self.word =
            word.get_mut(..bytes.len()).map(|start| start.copy_from_slice(bytes)).map(|()| {
                let mask = u128::MAX.checked_shr(128 - 8 * bytes.len() as u32).unwrap_or(0);
                (u128::from_le_bytes(word), mask)
            });
    }

    #[inline(always)]
    fn strip<'a>(&self, text: &'a [u8]) -> Option<&'a [u8]> {
        match self.word.zip(text.first_chunk::<16>()) {
            Some(((word, mask), start)) if u128::from_le_bytes(*start) & mask == word => {
                text.get(self.bytes.len()..)
            }
            Some(_) => None,
            None => text.strip_prefix(&self.bytes[..]),
        }
    }
}

/// The bytes of a site that is known only together with its timer id, and what they mean.
type NamelessSite = (Box<[u8]>, SiteId, MarkerKind);

pub(super) struct FastReader {
    layout: Layout,
    name_column: usize,
    tracks: HashMap<Box<[u8]>, Track>,
    sites: HashMap<Box<[u8]>, usize>,
    entries: Vec<Entry>,
    last_entry: usize,
    nameless: HashMap<u64, Vec<NamelessSite>>,
    /// The track and ids of the row before, as bytes and as read.
    track_bytes: Prefix,
    ids_bytes: Prefix,
    track: Option<Track>,
    launch: Option<LaunchId>,
}

impl FastReader {
    pub fn new(layout: &Layout) -> Option<Self> {
        Some(Self {
            name_column: layout.name_column_in_usual_order()?,
            layout: layout.clone(),
            tracks: HashMap::default(),
            sites: HashMap::default(),
            entries: Vec::new(),
            last_entry: 0,
            nameless: HashMap::default(),
            track_bytes: Prefix::default(),
            ids_bytes: Prefix::default(),
            track: None,
            launch: None,
        })
    }

    /// Makes the next row state its track and launch.
    pub fn forget_run(&mut self) {
        (self.track, self.launch) = (None, None);
    }

    /// `line` has no newline. After `None`, call [`Self::forget_run`].
    #[inline(always)]
    pub fn read(&mut self, line: &[u8]) -> Option<FastRow> {
        let known = self.track.as_ref().and_then(|_| self.track_bytes.strip(line));
        let mut new_run = known.is_none();
        let rest = known.or_else(|| self.read_track(line))?;
        let (timer_id, rest) = number(rest)?;
        let (time, rest) = number(rest).filter(|(time, _)| *time <= LATEST_TIME)?;
        let (data, rest) = match rest {
            [b'0', b',', rest @ ..] => (0, rest),
            _ => number(rest)?,
        };
        let known = self.launch.as_ref().and_then(|_| self.ids_bytes.strip(rest));
        new_run |= known.is_none();
        let rest = known.or_else(|| self.read_ids(rest))?;
        let key = self.site_key(rest);
        let (site, kind) = match self.read_site(key)? {
            Site::Named(site, kind) => (site, kind),
            Site::Nameless => {
                let mut known = self.nameless.get(&timer_id)?.iter();
                known.find(|(bytes, ..)| **bytes == *key).map(|&(_, site, kind)| (site, kind))?
            }
        };
        Some(FastRow { time: time as i64, data, site, kind, new_run })
    }

    /// The track and the launch of the row just read.
    pub fn run(&self) -> Option<(Track, LaunchId)> {
        self.track.zip(self.launch)
    }

    #[inline(always)]
    fn read_site(&mut self, key: &[u8]) -> Option<Site> {
        let mut entry = self.entries.get(self.last_entry)?.next;
        if *self.entries[entry].bytes != *key {
            entry = *self.sites.get(key)?;
            self.entries[self.last_entry].next = entry;
        }
        self.last_entry = entry;
        Some(self.entries[entry].site)
    }

    fn add_site(&mut self, key: &[u8], site: Site) {
        if !self.sites.contains_key(key) {
            self.sites.insert(key.into(), self.entries.len());
            self.entries.push(Entry { bytes: key.into(), site, next: 0 });
        }
    }

    fn read_track<'a>(&mut self, line: &'a [u8]) -> Option<&'a [u8]> {
        let (bytes, rest) = split_after_commas(line, 4)?;
        self.track = Some(*self.tracks.get(bytes)?);
        self.track_bytes.set(bytes);
        Some(rest)
    }

    fn read_ids<'a>(&mut self, start: &'a [u8]) -> Option<&'a [u8]> {
        let (mut run_host_id, mut trace_id, mut counter) = (None, None, None);
        let mut rest = start;
        for column in 7..self.name_column {
            if let [b',', after @ ..] = rest.trim_ascii_start() {
                rest = after;
                continue;
            }
            let value;
            (value, rest) = number(rest)?;
            match self.layout.replay {
                Some((at, _)) if at == column => trace_id = Some(value.try_into().ok()?),
                Some((_, at)) if at == column => counter = Some(value.try_into().ok()?),
                _ if self.layout.run_host_id == Some(column) => run_host_id = Some(value),
                _ => {}
            }
        }
        self.ids_bytes.set(&start[..start.len() - rest.len()]);
        self.launch = Some(launch_id(run_host_id, trace_id, counter));
        Some(rest)
    }

    /// The site's cells without `meta data`, which may differ on every row.
    #[inline]
    fn site_key<'a>(&self, site: &'a [u8]) -> &'a [u8] {
        match site {
            [.., b'}'] | [.., b'}', b'\r'] => match memchr::memchr(b'{', site) {
                Some(brace) if self.layout.meta.is_some() => {
                    let cells = site[..brace].iter().filter(|&&byte| byte == b',').count();
                    let is_meta = Some(self.name_column + cells) == self.layout.meta;
                    if is_meta && cells >= 4 { &site[..brace] } else { site }
                }
                _ => site,
            },
            _ => site,
        }
    }

    /// Remembers how `row` read the parts of `line`.
    pub fn learn(&mut self, line: &[u8], row: &Row) {
        let Some((before, site)) = split_after_commas(line, self.name_column) else { return };
        let Some((track, after_track)) = split_after_commas(line, 4) else { return };
        let Some((timer_id, _)) = number(after_track) else { return };
        // A quote may hide a comma, and data that was unreadable changes the row's kind.
        let data = split_after_commas(line, 6).and_then(|(_, data)| number(data));
        if before.contains(&b'"') || data.is_none() {
            return;
        }
        if self.tracks.len().max(self.sites.len()).max(self.nameless.len()) >= CACHED {
            self.tracks.clear();
            self.sites.clear();
            self.entries.clear();
            self.last_entry = 0;
            self.nameless.clear();
        }
        if !self.tracks.contains_key(track) {
            self.tracks.insert(track.into(), row.track);
        }
        let key = self.site_key(site);
        if !row.nameless {
            self.add_site(key, Site::Named(row.site, row.kind));
        } else if timer_id & 0xffff != PERFORMANCE_COUNTER_ID {
            let known = self.nameless.entry(timer_id).or_default();
            if known.len() < 8 && known.iter().all(|(bytes, ..)| **bytes != *key) {
                known.push((key.into(), row.site, row.kind));
                self.add_site(key, Site::Nameless);
            }
        }
    }
}

fn split_after_commas(line: &[u8], commas: usize) -> Option<(&[u8], &[u8])> {
    let mut positions = line.iter().enumerate().filter(|(_, byte)| **byte == b',');
    Some(line.split_at(positions.nth(commas - 1)?.0 + 1))
}

/// A whole number and the comma after it.
#[inline(always)]
fn number(text: &[u8]) -> Option<(u64, &[u8])> {
    const POWERS: [u64; 8] = [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000];
    let Some(words) = text.first_chunk::<16>() else { return padded_number(text) };
    let words = u128::from_le_bytes(*words);
    let (value, length) = match leading_digits(words as u64) {
        (high, 8) => match leading_digits((words >> 64) as u64) {
            (_, 8) => return padded_number(text),
            (low, length) => (high * POWERS[length] + low, 8 + length),
        },
        short => short,
    };
    match text.split_at(length) {
        ([_, ..], [b',', rest @ ..]) => Some((value, rest)),
        _ => padded_number(text),
    }
}

/// The value and the number of the digits that eight bytes begin with.
#[inline(always)]
fn leading_digits(word: u64) -> (u64, usize) {
    const EACH: u64 = 0x0101_0101_0101_0101;
    let values = word ^ (EACH * u64::from(b'0'));
    let above_nine = (values.wrapping_add(EACH * 0x76) | values) & (EACH * 0x80);
    let length = above_nine.trailing_zeros() / 8;
    // With the digits moved to the top, neighbours combine into pairs, fours and the eight.
    let digits = values.checked_shl(64 - 8 * length).unwrap_or(0);
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul(10_000 << 32 | 1) >> 32, length as usize)
}

#[inline(never)]
fn padded_number(text: &[u8]) -> Option<(u64, &[u8])> {
    let text = text.trim_ascii_start();
    let (digits, rest) = text.split_at(text.iter().position(|byte| !byte.is_ascii_digit())?);
    let value = digits.iter().try_fold(0u64, |value, digit| {
        value.checked_mul(10)?.checked_add(u64::from(digit - b'0'))
    })?;
    Some((value, rest.trim_ascii_start().strip_prefix(b",")?)).filter(|_| !digits.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_of_every_length_are_read() {
        let digits = "18446744073709551615";
        for length in 1..=digits.len() {
            let text = format!("{},the rest of the row", &digits[..length]);
            let expected = (digits[..length].parse().unwrap(), &b"the rest of the row"[..]);
            assert_eq!(number(text.as_bytes()), Some(expected));
        }
    }

    #[test]
    fn anything_else_is_handed_back() {
        for cell in ["", "-1", "1.0", "12x", "1 2", "18446744073709551616", "1\u{e9}", "1:", "/1"] {
            assert_eq!(number(format!("{cell},the rest of the row").as_bytes()), None, "{cell}");
        }
    }
}
