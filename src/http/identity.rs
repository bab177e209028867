//! Who a request is from.

use std::sync::Arc;

use axum::http::header::AUTHORIZATION;
use axum::http::{HeaderMap, HeaderName};

use super::{CALLER, KEY, SESSION};
use crate::access::{Caller, unauthenticated};
use crate::operations::{Call, Style};
use crate::problem::{Problem, Result};
use crate::store::Store;

/// `None` if the request names nobody. A bad key is refused even where none is needed.
pub fn optional(store: &Store, headers: &HeaderMap) -> Result<Option<Caller>> {
    if let Some(caller) = local(headers)? {
        return Ok(Some(caller));
    }
    let bearer = || {
        let (scheme, key) = header(headers, &AUTHORIZATION)?.split_once(' ')?;
        scheme.eq_ignore_ascii_case("bearer").then_some(key.trim())
    };
    header(headers, &KEY).or_else(bearer).map(|key| Caller::with_key(&store.state(), key)).transpose()
}

pub fn required(store: &Store, headers: &HeaderMap) -> Result<Caller> {
    optional(store, headers)?.ok_or_else(|| unauthenticated("this needs a key"))
}

pub fn local(headers: &HeaderMap) -> Result<Option<Caller>> {
    headers.get(CALLER).map(|json| serde_json::from_slice(json.as_bytes()).map_err(Problem::internal)).transpose()
}

pub fn call(store: &Arc<Store>, caller: Caller, headers: &HeaderMap, style: Style) -> Call {
    Call { store: store.clone(), caller, session: header(headers, &SESSION).map(str::to_owned), style }
}

/// An empty header counts as none.
pub fn header<'a>(headers: &'a HeaderMap, name: &HeaderName) -> Option<&'a str> {
    str::from_utf8(headers.get(name)?.as_bytes()).ok().filter(|value| !value.is_empty())
}
