//! Line sites.

use ttl_formats::site_map::{SiteKind, Work};

use super::{Mark, OpRun, constant_trips, inner_bodies, is_free, place_of, repetitions};
use crate::mlir::{Body, Op, OpName};
use crate::outline::Outline;

#[derive(Clone, Copy)]
struct Piece {
    line: u32,
    instance: u32,
    mark: Mark,
}

impl Piece {
    fn joined(self, other: Self) -> Option<Self> {
        let is_same_line = (self.line, self.instance) == (other.line, other.instance);
        Some(Self { mark: self.mark.joined(other.mark).filter(|_| is_same_line)?, ..self })
    }
}

enum Content {
    /// Joins the line on both sides of it, or else none.
    Unlocated,
    OneLine(Piece),
    Mixed,
}

struct Finder<'a> {
    outline: &'a Outline,
    signposts: &'a [OpRun],
    runs: Vec<OpRun>,
    control: Vec<(Op, u32)>,
}

/// The line sites, none of which crosses the border of a signpost, and the headers outside them.
pub fn find(function: Op, outline: &Outline, signposts: &[OpRun]) -> (Vec<OpRun>, Vec<(Op, u32)>) {
    let mut finder = Finder { outline, signposts, runs: Vec::new(), control: Vec::new() };
    finder.search(function.body());
    (finder.runs, finder.control)
}

impl Finder<'_> {
    fn content(&self, op: Op) -> Content {
        let own = place_of(op, self.outline);
        let mut whole = own.map(|place| Piece {
            line: place.line(),
            instance: place.instance,
            mark: Mark::of(op),
        });
        for inner in inner_bodies(op).into_iter().flat_map(Body::ops) {
            let is_border = self.signposts.iter().any(|signpost| signpost.first == inner);
            match self.content(inner) {
                Content::Unlocated => {}
                Content::OneLine(piece) if !is_border => {
                    match whole.and_then(|whole| whole.joined(piece)) {
                        None => return Content::Mixed,
                        joined => whole = joined,
                    }
                }
                _ => return Content::Mixed,
            }
        }
        let Some(piece) = whole else { return Content::Unlocated };
        let trips = if op.is(OpName::EmitcFor) { constant_trips(op) } else { None };
        match trips {
            Some(trips) => Content::OneLine(Piece { mark: piece.mark.times(trips), ..piece }),
            // A site's work is the same at each entry.
            None if !inner_bodies(op).is_empty() && piece.mark.work != Work::default() => {
                Content::Mixed
            }
            None => Content::OneLine(piece),
        }
    }

    fn search(&mut self, body: Body) {
        let mut open: Option<(Op, Op, Piece)> = None;
        // Whether the open run, and the next one, start where another has just ended.
        let (mut open_follows, mut next_follows) = (false, false);
        for op in body.ops() {
            let starts_signpost = self.signposts.iter().any(|signpost| signpost.first == op);
            let content = self.content(op);
            if starts_signpost || matches!(content, Content::Mixed) {
                self.close(open.take(), open_follows);
            }
            match content {
                Content::Unlocated => next_follows &= is_free(op),
                Content::Mixed => {
                    self.control.extend(place_of(op, self.outline).map(|place| (op, place.line())));
                    inner_bodies(op).into_iter().for_each(|body| self.search(body));
                    next_follows = false;
                }
                Content::OneLine(piece) => {
                    open = match open
                        .and_then(|(first, _, run)| Some((first, op, run.joined(piece)?)))
                    {
                        None => {
                            self.close(open, std::mem::replace(&mut open_follows, next_follows));
                            Some((op, op, piece))
                        }
                        longer => longer,
                    };
                    next_follows = true;
                }
            }
            if self.signposts.iter().any(|signpost| signpost.last == op) {
                self.close(open.take(), open_follows);
            }
        }
        self.close(open, open_follows);
    }

    fn close(&mut self, run: Option<(Op, Op, Piece)>, follows_site: bool) {
        let Some((first, last, Piece { line, instance, mark })) = run else { return };
        let implicit = if mark.implicit { "_implicit" } else { "" };
        let suffix = match mark.kind {
            SiteKind::CbReserve => "_cb_reserve",
            SiteKind::CbWait => "_cb_wait",
            SiteKind::CbPush => "_cb_push",
            SiteKind::CbPop => "_cb_pop",
            _ => "",
        };
        let zone = format!("{}_L{line}{implicit}{suffix}", self.outline.name);
        let mut run = OpRun { follows_site, ..OpRun::new(first, last, zone, line, mark) };
        (run.site.instance, run.site.entries_per_execution) =
            (instance, repetitions(first, self.outline));
        self.runs.push(run);
    }
}
