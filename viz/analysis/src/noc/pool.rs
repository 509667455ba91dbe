//! Holds each distinct value once, under a number.

use std::borrow::Borrow;
use std::hash::Hash;
use std::ops::Index;

use indexmap::IndexSet;

/// A longer name is cut, so that no answer grows with it.
const LONGEST_NAME: usize = 200;

pub(super) struct Pool<T: ?Sized>(IndexSet<Box<T>, foldhash::fast::RandomState>);

impl<T: ?Sized> Default for Pool<T> {
    fn default() -> Self {
        Self(IndexSet::default())
    }
}

impl<T: ?Sized + Eq + Hash> Pool<T> {
    pub fn add<V: Borrow<T> + Into<Box<T>>>(&mut self, value: V) -> u32 {
        self.find(value.borrow()).unwrap_or_else(|| self.0.insert_full(value.into()).0 as u32)
    }

    pub fn find(&self, value: &T) -> Option<u32> {
        self.0.get_index_of(value).map(|number| number as u32)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &T> {
        self.0.iter().map(|value| &**value)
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
        &self.0[number as usize]
    }
}
