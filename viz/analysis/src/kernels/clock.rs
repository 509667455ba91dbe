//! The device's wall clock, of which markers keep 44 bits.

const PERIOD: i64 = 1 << 44;
/// Times are kept well below `i64::MAX`, so that differences cannot overflow.
pub(crate) const LATEST_TIME: u64 = 1 << 61;

/// What a marker keeps of a reading of the whole clock.
pub(crate) fn as_marker(reading: u64) -> i64 {
    (reading % PERIOD as u64) as i64
}

/// The time that `stamp` means when it is less than half a period from `near`.
///
/// The oldest logs have wider stamps, which never wrap.
#[inline]
pub(crate) fn unwrap(stamp: i64, near: i64) -> i64 {
    if (stamp - near).abs() < PERIOD / 2 || stamp >= PERIOD {
        return stamp;
    }
    stamp + (near - stamp + PERIOD / 2).div_euclid(PERIOD) * PERIOD
}

/// Follows one chip's clock from launch to launch.
///
/// Hours may pass between launches and nodes may be skewed by as much, so only a step from the
/// very end of the period to its very start, or back, counts as a wrap.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ChipClock {
    last: Option<i64>,
    wraps: i64,
}

impl ChipClock {
    pub fn time(&mut self, stamp: i64) -> i64 {
        if let Some(last) = self.last.replace(stamp)
            && last.max(stamp) < PERIOD
            && (stamp - last).abs() > PERIOD / 16 * 15
        {
            self.wraps += (last - stamp).signum();
        }
        stamp + self.wraps * PERIOD
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stamp_lands_on_the_near_side_of_the_wrap() {
        assert_eq!(unwrap(5, PERIOD - 10), PERIOD + 5);
        assert_eq!(unwrap(PERIOD - 10, 5), -10);
        assert_eq!(unwrap(7, 3 * PERIOD + 1), 3 * PERIOD + 7);
        assert_eq!(unwrap(9 * PERIOD, 0), 9 * PERIOD);
    }

    #[test]
    fn a_skewed_node_is_not_a_wrap() {
        let mut clock = ChipClock::default();
        assert_eq!([100, 15_000_000_000_000, 200].map(|stamp| clock.time(stamp))[2], 200);
        clock.time(PERIOD / 2);
        clock.time(PERIOD - 1);
        assert_eq!(clock.time(3), PERIOD + 3);
    }
}
