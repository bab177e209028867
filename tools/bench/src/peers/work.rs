//! The rows of the comparison, and what Annal must reach in each.

use std::time::Duration;

/// In running order. The feed is read while every system holds the same history; creates come last because they
/// leave the faster system with more posts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Work {
    Delivery,
    Read,
    McpRead,
    Feed,
    #[value(name = "edit-1")]
    Edit1,
    #[value(name = "edit-16")]
    Edit16,
    #[value(name = "edit-64")]
    Edit64,
    McpEdit,
    Streams,
    Create,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum System {
    Annal,
    PocketBase,
    CouchDb,
    Postgres,
    /// Under a lock, so that event order is commit order, as a gap-free cursor needs.
    PostgresLocked,
}

/// Annal's rate must be at least `times` the peer's.
pub struct Target {
    pub work: Work,
    pub times: f64,
    pub peer: System,
}

pub const TARGETS: [Target; 10] = [
    Target { work: Work::Edit16, times: 5.0, peer: System::PocketBase },
    Target { work: Work::Edit16, times: 1.0, peer: System::Postgres },
    Target { work: Work::Edit64, times: 2.0, peer: System::Postgres },
    Target { work: Work::Edit1, times: 1.0, peer: System::PocketBase },
    Target { work: Work::Delivery, times: 5.0, peer: System::PocketBase },
    Target { work: Work::Read, times: 5.0, peer: System::PocketBase },
    Target { work: Work::McpRead, times: 2.0, peer: System::PocketBase },
    Target { work: Work::McpEdit, times: 2.0, peer: System::PocketBase },
    Target { work: Work::Create, times: 5.0, peer: System::CouchDb },
    Target { work: Work::Feed, times: 10.0, peer: System::CouchDb },
];

pub const STREAMS_P99_TARGET: Duration = Duration::from_millis(50);

impl Work {
    pub fn label(self) -> &'static str {
        match self {
            Self::Delivery => "Delivery read, 16 connections",
            Self::Read => "Read with a key, 16 connections",
            Self::McpRead => "Read over MCP, 16 connections",
            Self::Feed => "Feed rows, pages of 1,000",
            Self::Edit1 => "Edit, 1 connection",
            Self::Edit16 => "Edit, 16 connections",
            Self::Edit64 => "Edit, 64 connections",
            Self::McpEdit => "Edit over MCP, 16 connections",
            Self::Streams => "Commit to arrival, 1,000 streams",
            Self::Create => "Posts created, batches of 100",
        }
    }

    pub fn connections(self) -> usize {
        match self {
            Self::Feed | Self::Edit1 | Self::Streams | Self::Create => 1,
            Self::Delivery | Self::Read | Self::McpRead | Self::Edit16 | Self::McpEdit => 16,
            Self::Edit64 => 64,
        }
    }

    pub fn writes(self) -> bool {
        !matches!(self, Self::Delivery | Self::Read | Self::McpRead | Self::Feed)
    }

    /// No peer speaks MCP, so those rows are compared with plain HTTP.
    pub fn on_peers(self) -> Self {
        match self {
            Self::McpRead => Self::Read,
            Self::McpEdit => Self::Edit16,
            other => other,
        }
    }
}

impl System {
    pub fn label(self) -> &'static str {
        match self {
            Self::Annal => "Annal",
            Self::PocketBase => "PocketBase",
            Self::CouchDb => "CouchDB",
            Self::Postgres => "PostgreSQL",
            Self::PostgresLocked => "PostgreSQL, locked",
        }
    }
}
