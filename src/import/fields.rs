//! The type that a set of pages needs. Fields are added and widened, but never removed or narrowed.

use std::collections::HashMap;

use annal_log_format::facts::FieldKind;
use serde::{Deserialize, Serialize};

use super::Note;
use super::page::{BODY, Page};
use crate::problem::{Problem, Result, excerpt, quote};
use crate::time::date_ms;
use crate::{Json, Object, limits, to_json};

/// A field as `read` gives it and `type.upsert` takes it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    kind: FieldKind,
    /// Passed back as it came.
    #[serde(flatten)]
    rest: Object,
}

/// `fields`, with room for every value of `pages`.
pub fn fit(mut fields: Vec<Field>, pages: &[Page], notes: &mut Vec<Note>) -> Result<Vec<Field>> {
    let mut places: HashMap<_, _> =
        fields.iter().enumerate().map(|(place, field)| (field.name.clone(), place)).collect();
    for page in pages {
        for (name, value) in &page.data {
            let place = *places.entry(name.clone()).or_insert_with(|| {
                fields.push(Field { name: name.clone(), kind: kind_of(name, value), rest: Object::new() });
                fields.len() - 1
            });
            let kind = widened(fields[place].kind, value);
            let was = std::mem::replace(&mut fields[place].kind, kind);
            if was != kind {
                let (name, value) = (quote(name), excerpt(&value.to_string(), 60));
                let text = format!("{name} is {value}, so that field is {} and not {}", to_json(&kind), to_json(&was));
                notes.push(Note::new(&page.file, text));
            }
        }
        Problem::check_limit("the number of front-matter keys", fields.len(), limits::TYPE_FIELDS, "fields")?;
    }
    Ok(fields)
}

fn kind_of(name: &str, value: &Json) -> FieldKind {
    match value {
        Json::String(_) if name == BODY => FieldKind::Markdown,
        Json::String(text) if date_ms(text).is_some() => FieldKind::Date,
        Json::String(_) => FieldKind::Text,
        Json::Number(_) => FieldKind::Number,
        Json::Bool(_) => FieldKind::Boolean,
        Json::Array(_) => FieldKind::List,
        Json::Object(_) | Json::Null => FieldKind::Json,
    }
}

fn widened(kind: FieldKind, value: &Json) -> FieldKind {
    use FieldKind::{Asset, Boolean, Choice, Date, Group, Html, List, Markdown, Number, Ref, Refs, Text};
    match (kind, value) {
        (Date, Json::String(text)) if date_ms(text).is_none() => Text,
        (Text | Markdown | Date, Json::String(_)) | (Number, Json::Number(_)) => kind,
        (Boolean, Json::Bool(_)) | (List, Json::Array(_)) => kind,
        (Text | Markdown | Date | Number | Boolean | List | FieldKind::Json, _) => FieldKind::Json,
        // Someone chose these kinds, and a value that does not fit is refused.
        (Html | Choice | Ref | Refs | Asset | Group, _) => kind,
    }
}
