//! What is known at compile time about an integer that is computed at run time.
//!
//! This decides where C++ arithmetic already means what Python's does, and which run-time checks
//! can be left out.

use std::collections::BTreeMap;

/// Both ends are included. Operands fit in 32 bits, so products cannot overflow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    pub low: i64,
    pub high: i64,
}

impl Interval {
    /// All that a RISC's register holds.
    pub const ANY: Self = Self::new(i32::MIN as i64, i32::MAX as i64);
    pub const NATURAL: Self = Self::new(0, i32::MAX as i64);

    pub const fn new(low: i64, high: i64) -> Self {
        Self { low, high }
    }

    pub const fn exactly(n: i64) -> Self {
        Self::new(n, n)
    }

    pub fn contains(self, n: i64) -> bool {
        (self.low..=self.high).contains(&n)
    }

    pub fn is_within(self, other: Self) -> bool {
        other.low <= self.low && self.high <= other.high
    }

    pub fn hull(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    /// `None` where the code can never run.
    pub fn meet(self, other: Self) -> Option<Self> {
        let common = Self::new(self.low.max(other.low), self.high.min(other.high));
        (common.low <= common.high).then_some(common)
    }

    pub fn shifted(self, by: i64) -> Self {
        Self::new(self.low.saturating_add(by), self.high.saturating_add(by))
    }

    /// The range of a function that is monotonic in each argument.
    pub fn corners(self, other: Self, function: impl Fn(i64, i64) -> i64) -> Self {
        let with = |left| {
            Self::exactly(function(left, other.low)).hull(Self::exactly(function(left, other.high)))
        };
        with(self.low).hull(with(self.high))
    }
}

/// An integer about which nothing is known but its identity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unknown {
    Computed(u32),
    /// The content of a variable, by the definition that reaches here.
    Variable(usize),
    NodeAxis(usize),
    /// A condition as 0 or 1, by its number.
    Truth(u32),
}

/// `constant + Σ factor * unknown`. It shows that `4 * i + 4` less `4 * i` is 4.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Linear {
    pub terms: BTreeMap<Unknown, i64>,
    pub constant: i64,
}

impl Linear {
    pub fn constant(constant: i64) -> Self {
        Self { terms: BTreeMap::new(), constant }
    }

    pub fn unknown(unknown: Unknown) -> Self {
        Self { terms: BTreeMap::from([(unknown, 1)]), constant: 0 }
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// `self + other * factor`, unless a coefficient overflows.
    pub fn plus(&self, other: &Self, factor: i64) -> Option<Self> {
        let mut sum = self.clone();
        sum.constant = sum.constant.checked_add(other.constant.checked_mul(factor)?)?;
        for (&unknown, coefficient) in &other.terms {
            let term = sum.terms.entry(unknown).or_default();
            *term = term.checked_add(coefficient.checked_mul(factor)?)?;
        }
        sum.terms.retain(|_, coefficient| *coefficient != 0);
        Some(sum)
    }
}

/// That a linear form lies in an interval.
#[derive(Clone, Debug)]
pub struct Fact {
    pub form: Linear,
    pub interval: Interval,
}

impl Fact {
    /// What this says of `form`, if they differ by a constant.
    pub fn about(&self, form: &Linear) -> Option<Interval> {
        let difference = form.constant.checked_sub(self.form.constant)?;
        (self.form.terms == form.terms).then(|| self.interval.shifted(difference))
    }
}
