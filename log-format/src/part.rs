//! One part of a stored body, compressed on its own when that pays.

use std::borrow::Cow;
use std::cell::RefCell;

use zstd::bulk::{Compressor, Decompressor};

use crate::FormatError;
use crate::codec::MAX_DECODED_BYTES;
use crate::wire::{Reader, put_bytes, put_number};

/// Below this, compression saves too little to be worth its time.
const MIN_COMPRESSED_BYTES: usize = 512;

thread_local! {
    // Setting up a context costs more than a small part does.
    static COMPRESSOR: RefCell<Compressor<'static>> = RefCell::default();
    static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
}

#[derive(Clone, Debug)]
pub(crate) struct Part<'a> {
    /// The length once decompressed, or 0 if `bytes` are not compressed.
    expanded: usize,
    bytes: Cow<'a, [u8]>,
}

impl<'a> Part<'a> {
    pub fn write(out: &mut Vec<u8>, plain: &[u8]) {
        let compressed = (plain.len() >= MIN_COMPRESSED_BYTES)
            .then(|| COMPRESSOR.with_borrow_mut(|zstd| zstd.compress(plain).ok()))
            .flatten()
            .filter(|compressed| compressed.len() < plain.len());
        put_number(out, if compressed.is_some() { plain.len() as u64 } else { 0 });
        put_bytes(out, compressed.as_deref().unwrap_or(plain));
    }

    pub fn read(reader: &mut Reader<'a>) -> Result<Self, FormatError> {
        match usize::try_from(reader.number()?) {
            Ok(expanded @ ..=MAX_DECODED_BYTES) => Ok(Self { expanded, bytes: reader.bytes()?.into() }),
            _ => Err(FormatError::malformed("a compressed part is too large")),
        }
    }

    pub fn plain(&self) -> Result<Cow<'_, [u8]>, FormatError> {
        if self.expanded == 0 {
            return Ok(Cow::Borrowed(&self.bytes));
        }
        let plain = DECOMPRESSOR.with_borrow_mut(|zstd| zstd.decompress(&self.bytes, self.expanded));
        match plain.map_err(FormatError::malformed)? {
            plain if plain.len() == self.expanded => Ok(plain.into()),
            _ => Err(FormatError::malformed("a compressed part has the wrong length")),
        }
    }

    pub fn stored_len(&self) -> usize {
        self.bytes.len()
    }

    pub fn into_owned(self) -> Part<'static> {
        Part { expanded: self.expanded, bytes: self.bytes.into_owned().into() }
    }
}
