//! REST, delivery and the MCP endpoint, over HTTP.
