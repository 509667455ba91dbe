//! The arguments that several tools share, and reading a call's arguments.

use std::borrow::Cow;

use anyhow::{anyhow, bail};
use rmcp::model::JsonObject;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use ttl_analysis::memory::Memory;
use ttl_analysis::ops::report::{Options, PassChoice};

const USUAL_ROWS: usize = 10;
const MOST_ROWS: usize = 100;

pub fn schema<A: JsonSchema>() -> JsonObject {
    let settings = SchemaSettings::draft2020_12().with(|it| it.inline_subschemas = true);
    let mut schema = settings.into_generator().into_root_schema_for::<A>();
    let mut schema = std::mem::take(schema.ensure_object());
    schema.retain(|key, _| ["type", "properties", "required"].contains(&key.as_str()));
    let arguments = schema.get_mut("properties").and_then(Value::as_object_mut);
    arguments.into_iter().flat_map(|all| all.values_mut()).for_each(simplify);
    schema.insert("additionalProperties".to_owned(), false.into());
    schema
}

/// Some clients refuse a schema with a nullable type or an unknown format.
fn simplify(argument: &mut Value) {
    let Some(fields) = argument.as_object_mut() else { return };
    fields.remove("format");
    for (key, value) in fields {
        let Value::Array(choices) = value else { continue };
        choices.retain(|choice| !choice.is_null() && choice != "null");
        if key == "type" && choices.len() == 1 {
            *value = choices.remove(0);
        }
    }
}

/// An error names the argument at fault, and what would do in its place.
pub fn parse<A: DeserializeOwned + JsonSchema>(mut given: JsonObject) -> anyhow::Result<A> {
    let schema = schema::<A>();
    let known = schema["properties"].as_object().cloned().unwrap_or_default();
    let names = Vec::from_iter(known.keys().map(String::as_str)).join(", ");
    if let Some(unknown) = given.keys().find(|key| !known.contains_key(*key)) {
        bail!("the arguments of this tool are {names}; there is no `{unknown}`");
    }
    given.retain(|_, value| !value.is_null());
    let error = match A::deserialize(&given) {
        Ok(arguments) => return Ok(arguments),
        Err(error) => error.to_string(),
    };
    // serde cannot name a flattened field, so the one at fault is found by leaving each out.
    // Those that are required are handles and ids, for which any number will do.
    let required = schema.get("required").and_then(Value::as_array).cloned().unwrap_or_default();
    let is_at_fault = |key: &&String| {
        let mut rest = given.clone();
        match required.iter().any(|name| name == key.as_str()) {
            true => rest.insert(key.to_string(), "1".into()),
            false => rest.remove(*key),
        };
        let other = A::deserialize(&rest).err().map(|error| error.to_string());
        other.is_none_or(|other| other != error)
    };
    Err(match given.keys().find(is_at_fault) {
        Some(key) => anyhow!("`{key}`: {error}"),
        None => anyhow!("{error}; the arguments of this tool are {names}"),
    })
}

/// Agents often quote numbers, so `3` and `"3"` are one.
fn spelling<'de, D: Deserializer<'de>>(from: D) -> Result<String, D::Error> {
    Ok(match Value::deserialize(from)? {
        Value::String(text) => text.trim().to_owned(),
        other => other.to_string().trim_end_matches(".0").to_owned(),
    })
}

#[derive(Clone, Copy, JsonSchema)]
pub struct Whole(pub u64);

impl<'de> Deserialize<'de> for Whole {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let text = spelling(from)?;
        let refuse = |_| Error::custom(format!("expected a whole number from 0 up, not {text}"));
        text.parse().map(Self).map_err(refuse)
    }
}

#[derive(Clone, Copy)]
pub struct Pass(pub PassChoice);

impl<'de> Deserialize<'de> for Pass {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        spelling(from)?.parse().map(Self).map_err(Error::custom)
    }
}

impl JsonSchema for Pass {
    fn schema_name() -> Cow<'static, str> {
        "Pass".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": ["integer", "string"]})
    }
}

/// The memories that hold buffers, under tt-metal's names.
pub const MEMORIES: [(&str, Memory); 5] = [
    ("DRAM", Memory::Dram),
    ("L1", Memory::L1),
    ("L1_SMALL", Memory::L1Small),
    ("SYSTEM_MEMORY", Memory::System),
    ("TRACE", Memory::Trace),
];

#[derive(Clone, Copy)]
pub struct BufferType(pub Memory);

impl BufferType {
    pub fn name(memory: Memory) -> Option<&'static str> {
        MEMORIES.iter().find(|known| known.1 == memory).map(|known| known.0)
    }
}

impl<'de> Deserialize<'de> for BufferType {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let (text, names) = (spelling(from)?, MEMORIES.map(|known| known.0).join(", "));
        let found = MEMORIES.iter().find(|known| known.0.eq_ignore_ascii_case(&text));
        let refuse = || Error::custom(format!("expected one of {names}, not {text}"));
        found.map(|known| Self(known.1)).ok_or_else(refuse)
    }
}

impl JsonSchema for BufferType {
    fn schema_name() -> Cow<'static, str> {
        "BufferType".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "enum": MEMORIES.map(|known| known.0)})
    }
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
pub struct Page {
    /// Rows in each list: usually 10, and 100 at most.
    limit: Option<Whole>,
    /// Rows to skip, for the next page.
    offset: Option<Whole>,
}

impl Page {
    pub fn limit(self) -> usize {
        self.limit.map_or(USUAL_ROWS, |limit| limit.0.clamp(1, MOST_ROWS as u64) as usize)
    }

    pub fn offset(self) -> usize {
        self.offset.map_or(0, |offset| offset.0 as usize)
    }

    pub fn at_most(self, rows: usize) -> Self {
        Self { limit: Some(Whole(self.limit().min(rows) as u64)), ..self }
    }

    /// Use this for rows so long that the usual number would be too many.
    pub fn usually(self, rows: u64) -> Self {
        Self { limit: self.limit.or(Some(Whole(rows))), ..self }
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Scope {
    /// A pass's number from 1, "warm" for the typical one (the default), or "all" for their sum.
    pass: Option<Pass>,
    /// Only this region, by a name or path from passes_and_regions.
    region: Option<String>,
    /// Begin after the first signpost of this name.
    start_signpost: Option<String>,
    /// End before the next signpost of this name.
    end_signpost: Option<String>,
    /// Take every row of the file, with warm-up and all passes.
    ignore_signposts: Option<bool>,
    /// The card whose peaks count, such as "n150" or "p150", if a warning says it was assumed.
    arch: Option<String>,
}

impl Scope {
    pub fn options(self) -> anyhow::Result<Options> {
        let given = |text: Option<String>| text.filter(|text| !text.is_empty());
        let options = Options {
            pass: self.pass.map(|pass| pass.0),
            region: given(self.region),
            start_signpost: given(self.start_signpost),
            end_signpost: given(self.end_signpost),
            ignore_signposts: self.ignore_signposts.unwrap_or_default(),
            arch: given(self.arch).map(|name| name.parse::<ttl_chip::Product>()).transpose()?,
            ..Options::default()
        };
        let names_one = options.start_signpost.is_some() || options.end_signpost.is_some();
        if options.ignore_signposts && names_one {
            bail!("give either `ignore_signposts` or signposts, and not both");
        }
        Ok(options)
    }
}
