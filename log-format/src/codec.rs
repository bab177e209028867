//! Structures as bytes. The only user of bincode, whose output `FORMAT.md` fixes under "Structures".

use bincode::config::{self, Config};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::FormatError;

/// No length read from disk may claim more memory than this.
pub const MAX_DECODED_BYTES: usize = 256 << 20;

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(128);
    bincode::serde::encode_into_std_write(value, &mut bytes, layout())
        .expect("stored types have known lengths, and writing to memory cannot fail");
    bytes
}

/// Decodes a structure that fills `bytes` exactly.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, FormatError> {
    match bincode::serde::borrow_decode_from_slice(bytes, layout()) {
        Ok((value, used)) if used == bytes.len() => Ok(value),
        Ok(_) => Err(FormatError::malformed("bytes follow the structure")),
        Err(error) => Err(FormatError::malformed(error)),
    }
}

fn layout() -> impl Config {
    config::standard().with_little_endian().with_variable_int_encoding().with_limit::<MAX_DECODED_BYTES>()
}
