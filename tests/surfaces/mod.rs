//! REST, MCP, the CLI, and processes that share a store.
