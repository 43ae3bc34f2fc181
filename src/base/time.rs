//! Instants, and the calendar arithmetic that needs no time zone.

use std::ops::{Add, Sub};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

const MICROS: i64 = 1_000_000;
pub const DAY: Duration = Duration::from_secs(86_400);

/// Microseconds since 1970, UTC.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Time(pub i64);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Date {
    pub year: i64,
    pub month: i64,
    pub day: i64,
}

impl Time {
    pub fn now() -> Time {
        SystemTime::now().into()
    }

    pub fn from_seconds(seconds: i64) -> Time {
        Time(seconds.saturating_mul(MICROS))
    }

    /// `None` outside the years 1970 to 9999.
    pub fn from_millis(millis: i64) -> Option<Time> {
        (0..253_402_300_800_000).contains(&millis).then(|| Time(millis * 1000))
    }

    pub fn seconds(self) -> i64 {
        self.0.div_euclid(MICROS)
    }

    /// Reads ISO 8601. A time with no offset is UTC, which is what agents write.
    pub fn parse(text: &[u8]) -> Option<Time> {
        let (&[ref date @ .., _], rest) = text.split_first_chunk::<11>()?;
        let (&clock, mut rest) = rest.split_first_chunk()?;
        let [hour, minute, second] = three_pairs(clock)?;
        let mut micros = 0;
        if let [b'.', fraction @ ..] = rest {
            rest = fraction;
            let mut place = MICROS as u32;
            while let [digit @ b'0'..=b'9', after @ ..] = rest {
                place /= 10;
                micros += i64::from(place * u32::from(digit - b'0'));
                rest = after;
            }
        }
        let offset = match *rest {
            [] | [b'Z' | b'z'] => 0,
            [sign @ (b'+' | b'-'), a, b, b':', c, d] | [sign @ (b'+' | b'-'), a, b, c, d] => {
                (digits([a, b])? * 60 + digits([c, d])?) * if sign == b'+' { 60 } else { -60 }
            }
            _ => return None,
        };
        let seconds = Date::parse(date)?.days() * 86_400 + hour * 3600 + minute * 60 + second - offset;
        let in_range =
            hour < 24 && minute < 60 && second <= 60 && Time::from_millis(seconds * 1000).is_some();
        in_range.then_some(Time(seconds * MICROS + micros))
    }

    /// ISO 8601 with `+00:00`, and six decimals or none.
    pub fn write_utc(self, out: &mut String) {
        let date = Date::from_days(self.seconds().div_euclid(86_400));
        let micros = self.0.rem_euclid(MICROS);
        out.extend([pair(date.year / 100), pair(date.year), "-", pair(date.month), "-", pair(date.day), "T"]);
        write_clock(self.seconds(), out);
        if micros != 0 {
            out.extend([".", pair(micros / 10_000), pair(micros / 100), pair(micros)]);
        }
        out.push_str("+00:00");
    }

    /// How long after `earlier` this is; zero if it is not.
    pub fn since(self, earlier: Time) -> Duration {
        Duration::from_micros(self.0.saturating_sub(earlier.0).max(0) as u64)
    }
}

/// `HH:MM:SS` of a count of seconds.
pub fn write_clock(seconds: i64, out: &mut String) {
    let seconds = seconds.rem_euclid(86_400);
    out.extend([pair(seconds / 3600), ":", pair(seconds / 60 % 60), ":", pair(seconds % 60)]);
}

/// A number's last two digits.
#[inline(always)]
fn pair(number: i64) -> &'static str {
    const PAIRS: &str = "00010203040506070809101112131415161718192021222324252627282930313233343536373839\
        40414243444546474849505152535455565758596061626364656667686970717273747576777879\
        8081828384858687888990919293949596979899";
    &PAIRS[(number as u32 % 100 * 2) as usize..][..2]
}

#[inline(always)]
fn digits<const N: usize>(text: [u8; N]) -> Option<i64> {
    text.iter().try_fold(0, |sum, byte| byte.is_ascii_digit().then(|| sum * 10 + i64::from(byte - b'0')))
}

/// The numbers in `09:41:07` or `26-08-04`, all at once. What parts them is not looked at.
#[inline(always)]
fn three_pairs(text: [u8; 8]) -> Option<[i64; 3]> {
    const EACH_DIGIT: u64 = 0x0101_0001_0100_0101;
    let values = (u64::from_le_bytes(text) ^ (EACH_DIGIT * 0x30)) & (EACH_DIGIT * 0xff);
    // A value over 9 has a high bit set, or gets one by adding 6.
    let are_digits = (values | values.wrapping_add(EACH_DIGIT * 6)) & (EACH_DIGIT * 0xf0) == 0;
    let [first, _, _, second, _, _, third, _] =
        values.wrapping_mul(10).wrapping_add(values >> 8).to_le_bytes();
    are_digits.then_some([first.into(), second.into(), third.into()])
}

fn micros(duration: Duration) -> i64 {
    duration.as_micros().try_into().unwrap_or(i64::MAX)
}

impl From<SystemTime> for Time {
    fn from(time: SystemTime) -> Time {
        Time(micros(time.duration_since(UNIX_EPOCH).unwrap_or_default()))
    }
}

impl Add<Duration> for Time {
    type Output = Time;

    fn add(self, duration: Duration) -> Time {
        Time(self.0.saturating_add(micros(duration)))
    }
}

impl Sub<Duration> for Time {
    type Output = Time;

    fn sub(self, duration: Duration) -> Time {
        Time(self.0.saturating_sub(micros(duration)))
    }
}

// Both conversions count years from March, so that a leap day comes last, in eras of 400 years.
impl Date {
    /// Reads `2026-08-03`, if there is such a day.
    #[inline(always)]
    pub fn parse(text: &[u8]) -> Option<Date> {
        let [c1, c2, _, _, b'-', _, _, b'-', _, _] = *text else { return None };
        let [year, month, day] = three_pairs(*text.last_chunk()?)?;
        let date = Date { year: digits([c1, c2])? * 100 + year, month, day };
        let exists = (1..=12).contains(&date.month)
            && ((1..=28).contains(&date.day) || Date::from_days(date.days()) == date);
        exists.then_some(date)
    }

    /// Days since 1970.
    #[inline(always)]
    pub fn days(self) -> i64 {
        // An era is added so that the arithmetic needs no sign.
        let year = (self.year + 400 - i64::from(self.month <= 2)) as u32;
        let day = (153 * ((self.month as u32 + 9) % 12) + 2) / 5;
        i64::from(year * 365 + year / 4 - year / 100 + year / 400 + day) + self.day - 1 - 146_097 - 719_468
    }

    pub fn from_days(days: i64) -> Date {
        // In quarters of a day, centuries and years are each of one length. An era is added, as above.
        let quarters = 4 * (days + 719_468 + 146_097) as u64 + 3;
        let (century, quarters) = (quarters / 146_097, (quarters % 146_097) | 3);
        let (year, day) = (100 * century + quarters / 1461, quarters % 1461 / 4);
        let month = (5 * day + 2) / 153;
        Date {
            year: year as i64 - 400 + i64::from(month >= 10),
            month: (month as i64 + 2) % 12 + 1,
            day: (day - (153 * month + 2) / 5) as i64 + 1,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::Random;

    fn utc(time: Time) -> String {
        let mut out = String::new();
        time.write_utc(&mut out);
        out
    }

    #[test]
    fn timestamps_end_in_utc() {
        for (text, wanted) in [
            ("2026-08-04T09:41:07.412Z", Some("2026-08-04T09:41:07.412000+00:00")),
            ("2026-08-04T09:41:07", Some("2026-08-04T09:41:07+00:00")),
            ("2026-08-04 15:11:07.123456789+05:30", Some("2026-08-04T09:41:07.123456+00:00")),
            ("2024-02-29T23:00:00-0200", Some("2024-03-01T01:00:00+00:00")),
            ("9999-12-31T23:59:59Z", Some("9999-12-31T23:59:59+00:00")),
            ("9999-12-31T23:59:59-01:00", None),
            ("2026-02-29T00:00:00Z", None),
            ("2026-08-04T09:4::07Z", None),
            ("2026-0/-04T09:41:07Z", None),
            ("2026-08-04T24:00:00Z", None),
            ("yesterday, at about noon", None),
        ] {
            assert_eq!(Time::parse(text.as_bytes()).map(utc).as_deref(), wanted, "{text}");
        }
    }

    #[test]
    fn what_is_written_reads_back() {
        let mut random = Random(1);
        for _ in 0..10_000 {
            let time = Time(random.below(253_402_300_800_000_000) as i64);
            assert_eq!(Time::parse(utc(time).as_bytes()), Some(time));
        }
    }
}
