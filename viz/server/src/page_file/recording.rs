//! The answers of routes, by their addresses.
//!
//! They are packed in parts, so that a browser unpacks only those near what it is asked to show.

use std::collections::{BTreeMap, HashMap};
use std::env;
use std::io::{self, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;
use ttl_analysis::warning::Warning;

use super::{Heading, Table};
use crate::api::Api;
use crate::failure::{Answer, Failure};
use crate::reports::Selection;

const PART_BYTES: usize = 2 << 20;

/// A request's parameters, in the order in which the app also puts them.
#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize)]
pub(crate) struct Params(BTreeMap<&'static str, String>);

impl Params {
    pub fn with(&self, name: &'static str, value: impl ToString) -> Self {
        let mut params = self.clone();
        params.0.insert(name, value.to_string());
        params
    }

    pub fn with_any(&self, name: &'static str, value: Option<impl ToString>) -> Self {
        value.map_or_else(|| self.clone(), |value| self.with(name, value))
    }

    fn key(&self, route: &str) -> String {
        let mut pairs = self.0.iter().map(|(name, value)| format!("{name}={value}"));
        format!("{route}?{}", pairs.join("&"))
    }
}

pub(crate) struct Recording<'a> {
    api: &'a Api,
    pub run: &'a Selection,
    /// Every request is made with these too, though the app does not know of them.
    pub unspoken: Params,
    /// The sender is told of these too.
    pub warnings: Vec<Warning>,
    /// A key leads to the part, and the answer's place in it.
    places: HashMap<String, [usize; 2]>,
    packed: Vec<Vec<u8>>,
    /// The answers of the part that is being filled, each as JSON.
    open: Vec<Vec<u8>>,
    open_bytes: usize,
}

fn gzip(json: &[u8]) -> io::Result<Vec<u8>> {
    let mut packed = GzEncoder::new(Vec::new(), Compression::default());
    packed.write_all(json)?;
    packed.finish()
}

/// A file is for others, so its paths are told from the sender's current folder, or from their home.
fn without_own_folders(mut text: String) -> String {
    for (folder, short) in [(env::current_dir().ok(), ""), (env::home_dir(), "~/")] {
        let Some(folder) = folder.filter(|folder| folder.parent().is_some()) else { continue };
        let quoted = serde_json::json!(folder.join("").to_string_lossy()).to_string();
        for before in ['"', ' ', '`', '='] {
            let path = format!("{before}{}", &quoted[1..quoted.len() - 1]);
            text = text.replace(&path, &format!("{before}{short}"));
        }
    }
    text
}

impl<'a> Recording<'a> {
    pub(super) fn new(api: &'a Api, run: &'a Selection) -> Self {
        let (unspoken, warnings, places, packed, open) = Default::default();
        Self { api, run, unspoken, warnings, places, packed, open, open_bytes: 0 }
    }

    /// The query string that a route gets for these parameters.
    pub fn query(&self, params: &Params) -> String {
        let pairs = Vec::from_iter(self.unspoken.0.iter().chain(&params.0));
        serde_html_form::to_string(pairs).expect("names and values are text")
    }

    /// Keeps each answer, or its failure, which the page then shows as it would a server's.
    pub fn ask(&mut self, requests: &[(&str, Params)]) -> Answer<()> {
        for some in requests.chunks(256) {
            let answer = |(route, params): &(&str, Params)| {
                self.api.answer(route, self.run, &self.query(params))
            };
            let answers: Vec<_> = some.par_iter().map(answer).collect();
            for ((route, params), answer) in some.iter().zip(answers) {
                let json = answer.unwrap_or_else(|failure| {
                    serde_json::json!({ "failure": failure.to_string() }).to_string().into()
                });
                self.keep(params.key(route), json)?;
            }
        }
        Ok(())
    }

    /// Records a route that gives its rows a window at a time.
    pub fn table(&mut self, route: &str, params: &Params, table: &Table) -> Answer<()> {
        self.keep(params.key(route), serde_json::to_vec(table).map_err(Failure::internal)?)
    }

    fn keep(&mut self, key: String, json: Vec<u8>) -> Answer<()> {
        let json =
            without_own_folders(String::from_utf8(json).map_err(Failure::internal)?).into_bytes();
        self.places.insert(without_own_folders(key), [self.packed.len() + 1, self.open.len()]);
        self.open_bytes += json.len();
        self.open.push(json);
        if self.open_bytes >= PART_BYTES {
            self.close_part().map_err(Failure::internal)?;
        }
        Ok(())
    }

    fn close_part(&mut self) -> io::Result<()> {
        let answers = std::mem::take(&mut self.open).join(&b',');
        self.packed.push(gzip(&[b"[", &answers[..], b"]"].concat())?);
        self.open_bytes = 0;
        Ok(())
    }

    /// The parts, of which the first is the index.
    pub(super) fn finish(mut self, heading: &Heading) -> io::Result<Vec<Vec<u8>>> {
        self.close_part()?;
        let places = BTreeMap::from_iter(self.places);
        let index = serde_json::json!({ "heading": heading, "places": places });
        self.packed.insert(0, gzip(index.to_string().as_bytes())?);
        Ok(self.packed)
    }
}
