//! Frames: two little-endian 64-bit lengths, then that much JSON, then that many raw bytes.

use std::io::{self, Read, Write};

pub struct Frame {
    pub json: Vec<u8>,
    pub bytes: Vec<u8>,
}

pub fn read(from: &mut impl Read) -> io::Result<Frame> {
    let mut lengths = [[0; 8]; 2];
    from.read_exact(lengths.as_flattened_mut())?;
    let [json, bytes] = lengths.map(u64::from_le_bytes);
    Ok(Frame { json: read_part(from, json)?, bytes: read_part(from, bytes)? })
}

fn read_part(from: &mut impl Read, length: u64) -> io::Result<Vec<u8>> {
    let mut part = Vec::new();
    part.try_reserve_exact(length as usize)?;
    match from.take(length).read_to_end(&mut part)? as u64 == length {
        true => Ok(part),
        false => Err(io::ErrorKind::UnexpectedEof.into()),
    }
}

pub fn write(to: &mut impl Write, json: &serde_json::Value, bytes: &[u8]) -> io::Result<()> {
    let json = serde_json::to_vec(json)?;
    let lengths = [json.len(), bytes.len()].map(|length| (length as u64).to_le_bytes());
    to.write_all(&[lengths.as_flattened(), &json].concat())?;
    to.write_all(bytes)
}
