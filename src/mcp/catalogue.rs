//! The names under which MCP knows operations and resources.

use rmcp::model::{Tool, ToolAnnotations};

use crate::operations::{ALL, Definition};
use crate::problem::{Code, Problem, Result, quote};

const PREFIX: &str = "annal_";
// For clients that were written for the Shio CMS. They work, and are not listed.
const SHIO_PREFIX: &str = "shio_";

pub fn tools() -> Vec<Tool> {
    let tool = |operation: &Definition| {
        let hints = ToolAnnotations::new().read_only(!operation.writes).open_world(false);
        Tool::new(tool_name(operation), operation.summary, (operation.schema)()).annotate(hints)
    };
    ALL.iter().map(tool).collect()
}

/// The operation that a tool stands for.
pub fn operation(tool: &str) -> Result<&'static str> {
    let name = tool.strip_prefix(PREFIX).or_else(|| tool.strip_prefix(SHIO_PREFIX));
    ALL.iter().map(|operation| operation.name).find(|known| Some(*known) == name).ok_or_else(|| {
        Problem::new(Code::NotFound, format!("there is no tool {}", quote(tool)), "Use one of the allowed names.")
            .choose_from(&format!("{PREFIX}{}", name.unwrap_or(tool)), ALL.iter().map(tool_name))
    })
}

fn tool_name(operation: &Definition) -> String {
    format!("{PREFIX}{}", operation.name)
}
