//! Appending short runs of bytes, which is most of what printing does.
//!
//! A copy of a fixed size is a few instructions, and one of a variable size is a call and a hard
//! branch. So these copy a whole block and then cut the buffer back.

const BLOCK: usize = 32;

/// Text that is followed by enough padding to be copied as one block.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Padded {
    padded: String,
    length: usize,
}

impl Padded {
    pub(crate) fn new(text: &str) -> Self {
        Padded { padded: text.to_owned() + &" ".repeat(BLOCK), length: text.len() }
    }

    /// The text, without the padding.
    pub fn as_str(&self) -> &str {
        &self.padded[..self.length]
    }

    #[inline(always)]
    pub(crate) fn append_to(&self, buffer: &mut Vec<u8>) {
        match self.padded.as_bytes().first_chunk::<BLOCK>() {
            Some(block) if self.length <= BLOCK => append_part(buffer, block, self.length),
            _ => buffer.extend_from_slice(self.as_str().as_bytes()),
        }
    }
}

#[inline(always)]
fn append_part<const N: usize>(buffer: &mut Vec<u8>, block: &[u8; N], length: usize) {
    let end = buffer.len() + length;
    buffer.extend_from_slice(block);
    buffer.truncate(end);
}

/// Appends a number in decimal.
#[inline(always)]
pub(crate) fn decimal(buffer: &mut Vec<u8>, number: u64) {
    if number >= 10_000 {
        return buffer.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
    }
    let number = number as u32;
    let digits = [number / 1000, number / 100 % 10, number / 10 % 10, number % 10];
    let word = u32::from_le_bytes(digits.map(|digit| digit as u8));
    let leading_zeros = (word | 1 << 24).trailing_zeros() / 8;
    let text = (word | u32::from_le_bytes(*b"0000")) >> (8 * leading_zeros);
    append_part(buffer, &text.to_le_bytes(), 4 - leading_zeros as usize);
}

#[cfg(test)]
mod tests {
    #[test]
    fn decimal_agrees_with_display() {
        for number in (0..10_100).chain([u64::MAX]) {
            let mut buffer = b"n=".to_vec();
            super::decimal(&mut buffer, number);
            assert_eq!(buffer, format!("n={number}").as_bytes());
        }
    }
}
