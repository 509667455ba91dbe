use proptest::prelude::*;

use super::repeats::{Repeat, find};

fn describe(repeats: &[Repeat]) -> String {
    let one = |r: &Repeat| format!("{}:{}x{}[{}]", r.start, r.copies, r.period, describe(&r.inner));
    Vec::from_iter(repeats.iter().map(one)).join(" ")
}

#[test]
fn layers_are_found_with_their_shortest_period_and_within_each_other() {
    let found = |text: &str| describe(&find(&Vec::from_iter(text.bytes().map(u64::from))));
    assert_eq!(found(&format!("xy{}z", "abcab".repeat(6))), "2:6x5[]");
    assert_eq!(found(&format!("e{}h", "abcd".repeat(3)).repeat(2)), "0:2x14[1:3x4[]]");
    assert_eq!(found("aaaaabcbcbc"), "0:5x1[] 5:3x2[]");
    assert_eq!(found("aaaabcdbcd"), "");
}

proptest! {
    #[test]
    fn repeats_are_true_and_apart_and_none_is_missed(
        tokens in prop::collection::vec(0..3u64, 0..80),
    ) {
        let repeats = find(&tokens);
        let (mut reached, mut rest) = (0, Vec::new());
        for repeat in &repeats {
            prop_assert!(repeat.start >= reached && repeat.copies >= 2);
            rest.push(&tokens[reached..repeat.start]);
            reached = repeat.start + repeat.period * repeat.copies;
            let own = &tokens[repeat.start..reached];
            prop_assert!(own.chunks(repeat.period).all(|copy| copy == &own[..repeat.period]));
        }
        rest.push(&tokens[reached..]);
        for (part, period) in rest.iter().flat_map(|part| (4..40).map(move |n| (part, n))) {
            prop_assert!(part.windows(2 * period).all(|two| two[..period] != two[period..]));
        }
    }
}
