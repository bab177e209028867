//! One file as a post: its values, where it goes, and whether it is a draft.

use itertools::Itertools;
use percent_encoding::percent_decode_str;

use super::front_matter::{self, Fault};
use super::{Note, in_file};
use crate::names::{Name, Url};
use crate::problem::{Code, Problem, Result, excerpt, quote};
use crate::{Json, Object};

pub const BODY: &str = "body";

const URL_KEYS: [&str; 4] = ["url", "permalink", "path", "slug"];
const ALIAS_KEYS: [&str; 2] = ["aliases", "redirect_from"];

pub struct Page {
    /// Its path from the imported folder.
    pub file: String,
    pub url: Url,
    pub folder: Url,
    pub aliases: Vec<Url>,
    pub is_draft: bool,
    /// The front matter and the body. No value is null.
    pub data: Object,
}

impl Page {
    pub fn parse(file: String, bytes: &[u8], notes: &mut Vec<Note>) -> Result<Self> {
        let located = |Fault { line, cause, fix }| {
            in_file(Problem::new(Code::InvalidValue, excerpt(&cause, 300), fix), &file, Some(line))
        };
        let text = front_matter::decode(bytes).map_err(located)?;
        notes.extend(text.trim().is_empty().then(|| Note::new(&file, "it is empty, and so is its post")));
        let (values, body) = front_matter::split(&text).map_err(located)?;
        let page = fields(values, body).and_then(|data| Self::place(&file, data, notes));
        page.map_err(|problem| in_file(problem, &file, None))
    }

    fn place(file: &str, data: Object, notes: &mut Vec<Note>) -> Result<Self> {
        let (folder, name) = file.rsplit_once('/').unwrap_or(("", file));
        let own = match name.rsplit_once('.').map_or(name, |(stem, _)| stem) {
            "index" | "_index" if folder.is_empty() => "/".to_owned(),
            "index" | "_index" => format!("{folder}/"),
            stem => format!("{folder}/{stem}"),
        };
        let mut note =
            |key, given: &str, fault| notes.push(Note::new(file, format!("`{key}` {} {fault}", quote(given))));
        let given =
            URL_KEYS.into_iter().filter_map(|key| Some((key, text(setting(&data, key)?)?))).find(|(key, url)| {
                let is_pattern = url.split('/').any(|segment| segment.starts_with(':')) || url.contains("{{");
                if is_pattern {
                    note(*key, url, "is a pattern, so it does not give the URL");
                }
                // Link posts use `url` for the page that they are about.
                !is_pattern && !url.contains("://")
            });
        let url = match given {
            Some(("slug", slug)) if !slug.starts_with('/') => {
                let parent = own.trim_end_matches('/').rsplit_once('/').map_or("", |(parent, _)| parent);
                format!("{parent}/{}", decoded(&slug)).parse()?
            }
            Some((_, url)) => decoded(&url).parse()?,
            None => own.parse::<Url>().map_err(|mut problem| {
                problem.fix = "Rename the file, or give it a `url` in its front matter.".into();
                problem
            })?,
        };
        let mut aliases = Vec::new();
        for key in ALIAS_KEYS {
            let listed =
                setting(&data, key).map(|value| value.as_array().map_or(std::slice::from_ref(value), |all| all));
            for alias in listed.into_iter().flatten().filter_map(text) {
                match decoded(&alias).parse::<Url>() {
                    Ok(alias) if alias.as_folder() == Url::as_folder(&url) => {}
                    Ok(alias) => aliases.push(alias),
                    Err(_) => note(key, &alias, "is not a path on this site, so it does not redirect"),
                }
            }
        }
        let aliases = aliases.into_iter().unique_by(|alias| alias.as_folder().to_owned()).collect();
        let is_draft = flag(&data, "draft")? == Some(true) || flag(&data, "published")? == Some(false);
        Ok(Self { file: file.to_owned(), url, folder: folder.parse()?, aliases, is_draft, data })
    }
}

fn fields(values: Object, body: &str) -> Result<Object> {
    let mut data = Object::new();
    for (key, value) in values.into_iter().filter(|(_, value)| !value.is_null()) {
        if data.insert(key.parse::<Name>()?.to_string(), value).is_some() {
            return Err(Problem::invalid(format!("the key {} is there twice", quote(&key)), "Remove one."));
        }
    }
    if data.contains_key(BODY) && !body.trim().is_empty() {
        let title = "the front matter has a key `body`, which is the field for the file's text";
        return Err(Problem::invalid(title, "Rename the key."));
    }
    data.entry(BODY).or_insert_with(|| body.into());
    Ok(data)
}

/// Hugo reads its keys in any case.
fn setting<'a>(data: &'a Object, key: &str) -> Option<&'a Json> {
    data.iter().find(|(name, _)| name.eq_ignore_ascii_case(key)).map(|(_, value)| value)
}

fn text(value: &Json) -> Option<String> {
    match value {
        Json::String(text) => Some(text.trim().to_owned()).filter(|text| !text.is_empty()),
        Json::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

fn decoded(url: &str) -> String {
    percent_decode_str(url).decode_utf8().map_or_else(|_| url.to_owned(), Into::into)
}

/// Takes every spelling that a site generator would, so that no draft goes live by mistake.
fn flag(data: &Object, key: &str) -> Result<Option<bool>> {
    let Some(value) = setting(data, key) else { return Ok(None) };
    match text(value).unwrap_or_else(|| value.to_string()).to_lowercase().as_str() {
        "true" | "yes" | "y" | "on" | "1" => Ok(Some(true)),
        "false" | "no" | "n" | "off" | "0" => Ok(Some(false)),
        // Many sites keep a date here.
        _ if key == "published" || value == "" => Ok(None),
        other => Err(Problem::invalid(format!("`{key}` is {}", quote(other)), "Make it true or false.")),
    }
}
