use std::process::ExitCode;

use super::{Global, input, operation};
use crate::problem::Result;
use crate::{arguments, operations};

/// Call an operation with the JSON arguments that REST and MCP take
#[derive(clap::Args)]
pub struct Call {
    /// The operation's name, such as read
    operation: String,
    /// A JSON object, a file of one, or - for standard input
    #[arg(default_value = "{}")]
    arguments: String,
}

impl Call {
    pub async fn run(self, global: &Global) -> Result<ExitCode> {
        let operation = operations::named(&self.operation)?;
        operation::call(global, operation, arguments::from_json(input::json(&self.arguments)?.as_bytes())?).await
    }
}
