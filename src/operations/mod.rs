//! The operations, each written once. An adapter parses a request, calls [`call`], and prints.

use std::pin::Pin;
use std::sync::Arc;

use serde::Deserialize;

use crate::Object;
use crate::access::Caller;
use crate::problem::{Code, Problem, Result, quote};
use crate::store::Store;

pub static ALL: &[Definition] = &[];

/// One operation, as adapters list it.
pub struct Definition {
    pub name: &'static str,
    pub summary: &'static str,
    pub writes: bool,
    /// The argument that the CLI takes without a flag.
    pub main_argument: Option<&'static str>,
    pub schema: fn() -> Object,
    run: for<'a> fn(&'a Call, Object) -> Pin<Box<dyn Future<Output = Result<Output>> + Send + 'a>>,
}

/// All that an operation knows beside its arguments.
#[derive(Clone)]
pub struct Call {
    pub store: Arc<Store>,
    pub caller: Caller,
    /// The `Mcp-Session-Id`, which names the run of writes that name none.
    pub session: Option<String>,
    /// What the arguments `responseFormat` and `budget` default to.
    pub style: Style,
}

#[derive(Clone, Copy, Debug)]
pub struct Style {
    pub format: Format,
    /// In estimated tokens.
    pub budget: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    #[serde(alias = "concise")]
    Compact,
    /// The JSON.
    Detailed,
}

pub struct Output {
    pub format: Format,
    pub body: String,
}

impl Style {
    pub const REST: Self = Self { format: Format::Detailed, budget: None };
    pub const MCP: Self = Self { format: Format::Compact, budget: Some(8000) };
}

pub fn named(name: &str) -> Result<&'static Definition> {
    ALL.iter().find(|operation| operation.name == name).ok_or_else(|| {
        Problem::new(Code::NotFound, format!("there is no operation {}", quote(name)), "Use one of the allowed names.")
            .choose_from(name, ALL.iter().map(|operation| operation.name))
    })
}

pub async fn call(call: &Call, name: &str, arguments: Object) -> Result<Output> {
    (named(name)?.run)(call, arguments).await
}
