//! Structures as bytes. The only user of bincode, whose output `FORMAT.md` fixes under "Structures".

use bincode::config::{self, Config};
use bincode::enc::write::Writer;
use bincode::error::EncodeError;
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

/// Decodes a structure of the log, which has one encoding. bincode alone accepts padded numbers and unsorted maps.
pub(crate) fn decode_canonical<T: DeserializeOwned + Serialize>(bytes: &[u8]) -> Result<T, FormatError> {
    let value = decode(bytes)?;
    let mut unmatched = Unmatched(bytes);
    match bincode::serde::encode_into_writer(&value, &mut unmatched, layout()) {
        Ok(()) if unmatched.0.is_empty() => Ok(value),
        _ => Err(FormatError::malformed("a structure is not in its canonical form")),
    }
}

/// Compares instead of writing, which spares every read an allocation.
struct Unmatched<'a>(&'a [u8]);

impl Writer for Unmatched<'_> {
    fn write(&mut self, bytes: &[u8]) -> Result<(), EncodeError> {
        self.0 = self.0.strip_prefix(bytes).ok_or(EncodeError::UnexpectedEnd)?;
        Ok(())
    }
}

fn layout() -> impl Config {
    config::standard().with_little_endian().with_variable_int_encoding().with_limit::<MAX_DECODED_BYTES>()
}
