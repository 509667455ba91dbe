//! Picks values out of a row's attributes, which mix a Python dictionary with C++ structures:
//! `{'nnz': '4'; 'program_config': 'Config(in0_block_w=2;window_hw=(3;3))'}`.

use memchr::memmem;

use crate::ops::Row;

#[derive(Clone, Copy)]
pub(super) struct Attributes<'a>(&'a str);

impl<'a> Attributes<'a> {
    pub fn of(row: &'a Row) -> Self {
        Self(row.attributes.as_deref().unwrap_or_default())
    }

    pub fn mention(self, word: &str) -> bool {
        self.0.contains(word)
    }

    /// The text from the value of the first key or field called `name` on.
    fn after(self, name: &str) -> Option<&'a str> {
        memmem::find_iter(self.0.as_bytes(), name).find_map(|at| {
            let is_tail = self.0[..at].ends_with(|c: char| c.is_alphanumeric() || c == '_');
            let rest = self.0[at + name.len()..].trim_start_matches(['\'', '"', ' ']);
            let value = rest.strip_prefix(['=', ':']).filter(|_| !is_tail)?;
            Some(value.trim_start_matches(['\'', '"', ' ']))
        })
    }

    fn word(self, name: &str) -> Option<&'a str> {
        self.after(name)?.split(|c: char| !c.is_alphanumeric()).next()
    }

    pub fn number(self, name: &str) -> Option<u64> {
        self.word(name)?.parse().ok()
    }

    pub fn flag(self, name: &str) -> Option<bool> {
        crate::ops::cell::flag(self.word(name)?)
    }

    /// The first `N` numbers of `(3;3)` or `((1;1);(1;1))`.
    pub fn numbers<const N: usize>(self, name: &str) -> Option<[u64; N]> {
        let value = self.after(name)?.split(|c: char| c.is_alphabetic()).next()?;
        let numbers = value.split(|c: char| !c.is_ascii_digit()).filter_map(|n| n.parse().ok());
        Vec::from_iter(numbers.take(N)).try_into().ok()
    }

    /// `ADD` from `BinaryOpType::ADD`.
    pub fn variant_of(self, enum_name: &str) -> Option<&'a str> {
        let (_, rest) = self.0.split_once(enum_name)?;
        rest.strip_prefix("::")?.split(|c: char| !c.is_alphanumeric() && c != '_').next()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_matched_whole() {
        let attributes = Attributes(
            "{'max_nnz': '9'; 'nnz': '4'; \"on\": \"true\"; 'none': 'std::nullopt'; \
             'c': 'C(out_subblock_h_ntiles=8;out_subblock_h=2; window_hw=(3;5); op=Type::ADD_1)'}",
        );
        assert_eq!(attributes.number("nnz"), Some(4));
        assert_eq!(attributes.number("out_subblock_h"), Some(2));
        assert_eq!([attributes.number("subblock_h"), attributes.number("none")], [None; 2]);
        assert_eq!(attributes.flag("on"), Some(true));
        assert_eq!(attributes.numbers("window_hw"), Some([3, 5]));
        assert_eq!(attributes.numbers::<3>("window_hw"), None);
        assert_eq!(attributes.variant_of("Type"), Some("ADD_1"));
    }
}
