//! A quick reader for nearly every record: an object of whole numbers and plain strings.
//!
//! It gives up on anything else, faults included, and serde_json then reads the same text.

use std::borrow::Cow;

use super::object::Object;

/// The object that `text` begins with, and its length.
pub(super) fn read(text: &str) -> Option<(Object<'_>, usize)> {
    let mut scanner = Scanner { text, at: 1 };
    let mut object = Object::default();
    let (mut x, mut y, mut time) = (None, None, None);
    loop {
        let key = scanner.string()?;
        scanner.take(b':')?;
        match key {
            "proc" => object.proc = Cow::Borrowed(scanner.string()?),
            "op_name" => object.op_name = Cow::Borrowed(scanner.string()?),
            "zone" => object.zone = Cow::Borrowed(scanner.string()?),
            "zone_phase" => object.zone_phase = Cow::Borrowed(scanner.string()?),
            "type" => object.type_name = Cow::Borrowed(scanner.string()?),
            "noc" => object.noc = Cow::Borrowed(scanner.string()?),
            "sx" => x = Some(scanner.number()?),
            "sy" => y = Some(scanner.number()?),
            "timestamp" => time = Some(scanner.number()?),
            "run_host_id" => object.run_host_id = Some(scanner.number()?),
            "src_device_id" => object.src_device_id = Some(scanner.number()?),
            "vc" => object.vc = Some(scanner.number()?),
            "num_bytes" => object.num_bytes = Some(scanner.number()?),
            "dx" => object.dx = Some(scanner.number()?),
            "dy" => object.dy = Some(scanner.number()?),
            "dst_device_id" | "run_id" | "kernel_start_delta" => _ = scanner.number::<i64>()?,
            _ => return None,
        }
        if scanner.take(b',').is_none() {
            scanner.take(b'}')?;
            (object.sx, object.sy, object.timestamp) = (x?, y?, time?);
            return Some((object, scanner.at));
        }
    }
}

struct Scanner<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Scanner<'a> {
    /// Passes over the bytes that `belongs` allows, and returns the first that it does not.
    #[inline(always)]
    fn skip(&mut self, belongs: impl Fn(u8) -> bool) -> Option<u8> {
        let bytes = self.text.as_bytes();
        while belongs(*bytes.get(self.at)?) {
            self.at += 1;
        }
        Some(bytes[self.at])
    }

    #[inline(always)]
    fn take(&mut self, wanted: u8) -> Option<()> {
        let next =
            self.skip(|byte| byte <= b' ' && matches!(byte, b' ' | b'\n' | b'\r' | b'\t'))?;
        (next == wanted).then(|| self.at += 1)
    }

    #[inline(always)]
    fn string(&mut self) -> Option<&'a str> {
        self.take(b'"')?;
        let start = self.at;
        let end = self.skip(|byte| byte > b'"' && byte != b'\\')?;
        self.at += 1;
        self.text.get(start..self.at - 1).filter(|_| end == b'"')
    }

    #[inline(always)]
    fn number<T: TryFrom<i64>>(&mut self) -> Option<T> {
        let sign = if self.take(b'-').is_some() { -1 } else { 1 };
        let (bytes, start, mut value) = (self.text.as_bytes(), self.at, 0i64);
        while let digit @ b'0'..=b'9' = *bytes.get(self.at)? {
            value = value.wrapping_mul(10).wrapping_add(i64::from(digit - b'0'));
            self.at += 1;
        }
        let is_plain = match self.at - start {
            1 => sign > 0 || value > 0,
            2..=18 => bytes[start] != b'0',
            _ => false,
        };
        is_plain.then(|| sign * value)?.try_into().ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const EVENT: &str = r#"{ "proc":"NCRISC", "noc" : "NOC_0", "vc":-1, "sx":1 , "sy":11,
        "dx":0, "dy":7, "num_bytes":2048, "type":"READ", "timestamp":974565074717, "run_id": 0}"#;

    #[test]
    fn whatever_is_read_is_read_as_serde_json_reads_it() {
        assert_eq!(read(EVENT), Some((serde_json::from_str(EVENT).unwrap(), EVENT.len())));
        for at in 1..EVENT.len() {
            for insert in ["0", "-", ".", "e", "\\", "\"", ",", " ", "\u{e9}", "99999999999"] {
                let text = [&EVENT[..at], insert, &EVENT[at..]].concat();
                if let Some((object, length)) = read(&text) {
                    assert_eq!(serde_json::from_str(&text[..length]).ok(), Some(object), "{text}");
                }
            }
        }
    }
}
