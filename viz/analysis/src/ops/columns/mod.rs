//! The columns of the table of ops.
//!
//! `list.rs` declares each column once. The text, the CSV, the JSON and the page all walk that list.

use std::borrow::Cow;

use serde::Serialize;
use ts_rs::TS;
use ttl_formats::sheet::Cell;

use super::explore::L1Pressure;
use super::figures::{microseconds, time};
use super::report::{Alike, Bound, Category, Op, OpsReport, View};
use crate::text::{Align, thousands};

/// Makes `COLUMNS`, and `OpRow` with a field for each. A doc comment is the column's help.
macro_rules! columns {
    ($($(#[doc = $help:literal])* $key:ident: $type:ty = |$op:ident| $value:expr, $column:expr;)*) => {
        pub static COLUMNS: LazyLock<Vec<Column>> = LazyLock::new(|| {
            vec![$(Column {
                key: stringify!($key),
                help: concat!($($help),*).trim_start(),
                value: |$op| <$type as Into<Value>>::into($value),
                ..$column
            }),*]
        });

        /// An op as the page gets it: its columns, and what the page needs to mark and link it.
        #[derive(Serialize, TS)]
        pub struct OpRow {
            $(pub $key: $type,)*
            pub kind: OpKind,
            pub time_fault: Option<TimeFault>,
            pub dram_basis: Option<DramBasis>,
            pub available_cores: Option<u32>,
            pub replay: Option<u64>,
            pub flags: Vec<&'static str>,
        }

        impl OpRow {
            pub fn of(op: &Op) -> Self {
                Self {
                    $($key: { let $op = op; $value },)*
                    kind: op.kind,
                    time_fault: op.time_fault,
                    dram_basis: op.dram_basis,
                    available_cores: op.available_cores,
                    replay: op.row.replay,
                    flags: op.flags.iter().map(|flag| flag.words().0).collect(),
                }
            }
        }
    };
}

mod list;

pub use self::list::{COLUMNS, OpRow};

#[derive(Clone, Debug, Serialize, TS)]
#[ts(rename = "OpsColumn")]
pub struct Column {
    /// Its key in the JSON.
    #[ts(type = "keyof OpRow")]
    pub key: &'static str,
    /// Its name in the page's address, which shows it and sorts by it.
    pub name: &'static str,
    pub title: &'static str,
    pub help: &'static str,
    pub format: Format,
    /// Its least width on the page, in pixels.
    pub width: usize,
    /// Whether it shows without `--wide` or the page's menu. [`Column::of_page`] sets this.
    pub usual: bool,
    #[serde(skip)]
    pub(super) value: fn(&Op) -> Value,
    #[serde(skip)]
    pub(super) heading: String,
    #[serde(skip)]
    left_out_of: &'static [Place],
    #[serde(skip)]
    pub(super) is_usual: fn(&OpsReport) -> bool,
    #[serde(skip)]
    needs_link: bool,
    #[serde(skip)]
    own_text: Option<fn(&Op, &TextOptions<'_>) -> String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
#[ts(rename = "OpsFormat")]
pub enum Format {
    /// A number as it is, such as `2048`.
    Id,
    /// A number with thousands, such as `2,048`.
    Count,
    /// Microseconds without their unit, such as `1,234.5`.
    Microseconds,
    /// Microseconds in the unit that suits them, such as `1.23 ms`.
    Duration,
    Percent,
    /// A number with one decimal.
    Rate,
    Text,
}

/// Where a column appears besides the page.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    Terminal,
    Csv,
    Json,
}

/// What the text of a cell may depend on besides its op.
pub(super) struct TextOptions<'a> {
    pub view: &'a View,
    /// Whether to show the cores that an op could have used.
    pub with_budget: bool,
}

impl Column {
    /// The column appears everywhere: in the text with `--wide`, and on the page when it is chosen.
    fn new(name: &'static str, title: &'static str, format: Format) -> Self {
        let usual_characters = if matches!(format, Format::Id | Format::Percent) { 5 } else { 8 };
        Self {
            key: "",
            name,
            title,
            help: "",
            format,
            width: 30 + 6 * title.len().max(usual_characters),
            usual: false,
            value: |_| Value::Unknown,
            heading: title.to_uppercase(),
            left_out_of: &[],
            is_usual: |_| false,
            needs_link: false,
            own_text: None,
        }
    }

    fn usual(self) -> Self {
        self.usual_if(|_| true)
    }

    fn usual_if(self, is_usual: fn(&OpsReport) -> bool) -> Self {
        Self { is_usual, ..self }
    }

    fn not_in(self, left_out_of: &'static [Place]) -> Self {
        Self { left_out_of, ..self }
    }

    fn page_only(self) -> Self {
        self.not_in(&[Place::Terminal, Place::Csv, Place::Json])
    }

    /// The page has the column only beside a memory report of the same run.
    fn linked(self) -> Self {
        Self { needs_link: true, ..self.page_only().usual() }
    }

    fn width(self, width: usize) -> Self {
        Self { width, ..self }
    }

    /// Gives the text another heading than the title in capitals.
    fn heading(self, heading: &str) -> Self {
        Self { heading: heading.to_owned(), ..self }
    }

    /// Gives the text other cells than the format does.
    fn text(self, own_text: fn(&Op, &TextOptions<'_>) -> String) -> Self {
        Self { own_text: Some(own_text), ..self }
    }

    pub fn of_page(report: &OpsReport, is_linked: bool) -> Vec<Self> {
        let offered = COLUMNS.iter().filter(|column| is_linked || !column.needs_link);
        offered.map(|column| Self { usual: (column.is_usual)(report), ..column.clone() }).collect()
    }

    pub(super) fn of(place: Place) -> impl Iterator<Item = &'static Self> {
        COLUMNS.iter().filter(move |column| !column.left_out_of.contains(&place))
    }

    /// This serves the layouts that give some columns a place of their own.
    pub(super) fn with_key(key: &str) -> &'static Self {
        COLUMNS.iter().find(|column| column.key == key).expect("a layout names only columns")
    }

    pub fn sort_key(&self, op: &Op) -> Option<Value> {
        match (self.value)(op) {
            Value::Unknown => None,
            Value::Text(text) => Some(text.to_lowercase().into()),
            value => Some(value),
        }
    }

    pub(super) fn align(&self) -> Align {
        if self.format == Format::Text { Align::Left } else { Align::Right }
    }

    pub(super) fn cell_text(&self, op: &Op, options: &TextOptions<'_>) -> String {
        if let Some(own_text) = self.own_text {
            return own_text(op, options);
        }
        let number = match (self.value)(op) {
            Value::Unknown => return String::new(),
            Value::Text(text) => return text.into_owned(),
            Value::Flag(flag) => return if flag { "yes" } else { "no" }.to_owned(),
            Value::Whole(whole) if self.format == Format::Id => return whole.to_string(),
            Value::Whole(whole) => whole as f64,
            Value::Number(number) => number,
        };
        match self.format {
            Format::Id | Format::Text => number.to_string(),
            Format::Count => thousands(number.round() as u64),
            Format::Microseconds => microseconds(Some(number)),
            Format::Duration => time(number),
            Format::Percent => format!("{number:.1}%"),
            Format::Rate => format!("{number:.1}"),
        }
    }
}

/// What one op has in one column.
#[derive(Clone, Debug, PartialEq, PartialOrd, Serialize)]
#[serde(untagged)]
pub enum Value {
    Unknown,
    Whole(u64),
    Number(f64),
    Text(Cow<'static, str>),
    Flag(bool),
}

impl Value {
    pub(super) fn csv_cell(self) -> Cell {
        match self {
            Self::Unknown => Cell::default(),
            Self::Whole(number) => Cell::number(Some(number)),
            Self::Number(number) => Cell::number(Some(number)),
            Self::Text(text) => Cell::text(&*text),
            Self::Flag(flag) => Cell::flag(Some(flag)),
        }
    }
}

impl<T: Into<Self>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Unknown, Into::into)
    }
}

macro_rules! values {
    ($($type:ty: |$from:ident| $value:expr,)*) => {
        $(impl From<$type> for Value {
            fn from($from: $type) -> Self {
                $value
            }
        })*
    };
}

values! {
    u64: |number| Self::Whole(number),
    u32: |number| Self::Whole(number.into()),
    usize: |number| Self::Whole(number as u64),
    f64: |number| Self::Number(number),
    bool: |flag| Self::Flag(flag),
    String: |text| Self::Text(text.into()),
    super::Text: |text| text.to_string().into(),
    &'static str: |text| Self::Text(text.into()),
    Vec<&'static str>: |words| words.join(" ").into(),
    Category: |category| category.name().into(),
    Bound: |bound| bound.name().into(),
    Alike: |alike| alike.count.into(),
    L1Pressure: |pressure| pressure.bytes.0.into(),
}
