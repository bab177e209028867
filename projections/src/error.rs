use annal_log_format::{FormatError, Position};

pub type Result<T, E = ReadError> = std::result::Result<T, E>;

#[derive(Debug, Clone, thiserror::Error)]
pub enum ReadError {
    #[error("the log is damaged at event {0}: {1}")]
    Damaged(Position, FormatError),
    #[error("event {0} does not fit the events before it: {1}")]
    Inconsistent(Position, &'static str),
    #[error("storage failed: {0}")]
    Storage(String),
}

impl ReadError {
    pub fn storage(cause: impl ToString) -> Self {
        Self::Storage(cause.to_string())
    }
}

impl From<(Position, FormatError)> for ReadError {
    fn from((position, error): (Position, FormatError)) -> Self {
        Self::Damaged(position, error)
    }
}
