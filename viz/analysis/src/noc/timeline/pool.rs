//! Holds each distinct value once, under a number.

use std::borrow::Borrow;
use std::hash::Hash;
use std::ops::Index;
use std::sync::Arc;

use foldhash::HashMap;

/// A longer name is cut, so that no answer grows with it.
const LONGEST_NAME: usize = 200;

pub(super) struct Pool<T: ?Sized> {
    values: Vec<Arc<T>>,
    numbers: HashMap<Arc<T>, u32>,
}

impl<T: ?Sized> Default for Pool<T> {
    fn default() -> Self {
        Self { values: Vec::new(), numbers: HashMap::default() }
    }
}

impl<T: ?Sized + Eq + Hash> Pool<T> {
    pub fn add<V: Borrow<T> + Into<Arc<T>>>(&mut self, value: V) -> u32 {
        self.find(value.borrow()).unwrap_or_else(|| {
            let (value, number) = (value.into(), self.values.len() as u32);
            self.values.push(value.clone());
            self.numbers.insert(value, number);
            number
        })
    }

    pub fn find(&self, value: &T) -> Option<u32> {
        self.numbers.get(value).copied()
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &T> {
        self.values.iter().map(|value| &**value)
    }
}

impl Pool<str> {
    pub fn add_name(&mut self, name: &str) -> u32 {
        self.add(&name[..name.floor_char_boundary(LONGEST_NAME)])
    }
}

impl<T: ?Sized> Index<u32> for Pool<T> {
    type Output = T;

    fn index(&self, number: u32) -> &T {
        &self.values[number as usize]
    }
}
