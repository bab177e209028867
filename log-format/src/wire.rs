//! The framing that records and values share: LEB128 numbers and length-prefixed bytes.

use crate::FormatError;

pub(crate) fn put_number(out: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

pub(crate) fn put_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    put_number(out, bytes.len() as u64);
    out.extend_from_slice(bytes);
}

/// The bytes that are still to be read.
#[derive(Clone, Copy)]
pub(crate) struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N], FormatError> {
        let (taken, rest) = self.0.split_first_chunk().ok_or_else(truncated)?;
        self.0 = rest;
        Ok(*taken)
    }

    pub fn byte(&mut self) -> Result<u8, FormatError> {
        self.array().map(|[byte]| byte)
    }

    pub fn number(&mut self) -> Result<u64, FormatError> {
        let mut number = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            let bits = u64::from(byte & 0x7f);
            // Padded or overflowing forms would give one number two encodings.
            if (byte == 0 && shift > 0) || (bits << shift) >> shift != bits {
                break;
            }
            number |= bits << shift;
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err(FormatError::malformed("a number is not in its shortest form"))
    }

    pub fn bytes(&mut self) -> Result<&'a [u8], FormatError> {
        let length = usize::try_from(self.number()?).map_err(FormatError::malformed)?;
        self.0.split_off(..length).ok_or_else(truncated)
    }

    pub fn text(&mut self) -> Result<&'a str, FormatError> {
        str::from_utf8(self.bytes()?).map_err(FormatError::malformed)
    }
}

fn truncated() -> FormatError {
    FormatError::malformed("the bytes end early")
}
