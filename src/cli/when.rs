//! Moments and lengths of time, as people type them. Without a zone, dates and clocks are local.

use crate::base::time::{Date, Time};
use crate::sys;
use std::time::Duration;

pub const HINT: &str = "30s, 10m, 2h, 3d, 1w, today, yesterday, a time like 09:00, or a date like 2026-08-03 or 2026-08-03T09:00:30Z";
const UNITS: [(char, u64); 5] = [('s', 1), ('m', 60), ('h', 3600), ('d', 86_400), ('w', 604_800)];

pub fn length(text: &str) -> Option<Duration> {
    let (count, unit) =
        UNITS.iter().find_map(|&(unit, seconds)| Some((text.strip_suffix(unit)?, seconds)))?;
    Some(Duration::from_secs(u64::from(count.parse::<u32>().ok()?) * unit))
}

/// The text is in lower case.
pub fn moment(text: &str, now: Time) -> Option<Time> {
    let (date, clock) = text.split_once([' ', 't']).unwrap_or((text, "00:00"));
    if let Some(date) = Date::parse(date.as_bytes()) {
        return Some(Clock::parse(clock)?.on(date.days()));
    }
    let day =
        |offset: Option<i64>| (now.seconds() + offset.unwrap_or(sys::utc_offset(now))).div_euclid(86_400);
    match (text, Clock::parse(text)) {
        ("today", _) => Some(Clock::default().on(day(None))),
        ("yesterday", _) => Some(Clock::default().on(day(None) - 1)),
        (_, Some(clock)) => {
            [0, 1].map(|ago| clock.on(day(clock.offset) - ago)).into_iter().find(|&at| at <= now)
        }
        _ => Some(now - length(text)?),
    }
}

/// A time of day.
#[derive(Default)]
struct Clock {
    minute: i64,
    past_the_minute: Duration,
    /// Seconds ahead of UTC, if a zone is given.
    offset: Option<i64>,
}

impl Clock {
    /// `9:00`, `09:00:30.25`, `09:00z` or `09:00:30+02:00`.
    fn parse(text: &str) -> Option<Clock> {
        let (clock, zone) = text.split_at(text.find(['z', '+', '-']).unwrap_or(text.len()));
        let (hour, rest) = clock.trim_end().split_once(':')?;
        let (minute, seconds) = rest.split_once(':').unwrap_or((rest, "00"));
        let (second, fraction) = seconds.split_once('.').unwrap_or((seconds, "0"));
        if fraction.is_empty() || !fraction.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let micros: i64 = format!("{fraction:0<6.6}").parse().ok()?;
        Some(Clock {
            minute: two_digits(&format!("{hour:0>2}"), 24).filter(|_| !hour.is_empty())? * 60
                + two_digits(minute, 60)?,
            past_the_minute: Duration::from_micros((two_digits(second, 60)? * 1_000_000 + micros) as u64),
            offset: if zone.is_empty() { None } else { Some(offset(zone)?) },
        })
    }

    /// The day counts from 1970.
    fn on(&self, day: i64) -> Time {
        let minute = match self.offset {
            Some(offset) => Time::from_seconds(day * 86_400 + self.minute * 60 - offset),
            None => sys::local_time(Date::from_days(day), self.minute),
        };
        minute + self.past_the_minute
    }
}

/// `z`, `+02`, `+0200` or `+02:00`, in seconds.
fn offset(zone: &str) -> Option<i64> {
    if zone == "z" {
        return Some(0);
    }
    let (hours, minutes) = zone.strip_prefix(['+', '-'])?.split_at_checked(2)?;
    let minutes =
        if minutes.is_empty() { 0 } else { two_digits(minutes.strip_prefix(':').unwrap_or(minutes), 60)? };
    Some((two_digits(hours, 24)? * 60 + minutes) * if zone.starts_with('+') { 60 } else { -60 })
}

fn two_digits(text: &str, below: i64) -> Option<i64> {
    let is_pair = matches!(text.as_bytes(), [b'0'..=b'9', b'0'..=b'9']);
    text.parse().ok().filter(|&number| is_pair && number < below)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_moment_takes_seconds_fractions_and_a_zone() {
        let utc = |text: &str| Time::parse(text.as_bytes()).unwrap();
        let now = utc("2026-08-04T01:00:00Z");
        for (text, wanted) in [
            ("2026-08-03t10:00z", "2026-08-03T10:00:00"),
            ("2026-08-03t10:00:20.25+00:00", "2026-08-03T10:00:20.250"),
            ("2026-08-03 10:00:20.123456789 +0530", "2026-08-03T04:30:20.123456"),
            ("2026-08-03t23:00:59-02", "2026-08-04T01:00:59"),
            ("0:30:15z", "2026-08-04T00:30:15"),
            ("20:30-05:00", "2026-08-03T01:30:00"),
        ] {
            assert_eq!(moment(text, now), Some(utc(wanted)), "{text}");
        }
        let local = |text| moment(text, now).unwrap();
        assert_eq!(local("2026-08-03t10:00:20.5").since(local("2026-08-03t10:00")).as_millis(), 20_500);
        for text in [
            ":30", "24:00", "9:5", "9:00:60", "9:00:1", "9:00:00.", "9:00.5", "9:00+2", "9:00+02:", "9:00zz",
            "9:00+é",
        ] {
            assert_eq!([moment(text, now), moment(&format!("2026-08-03t{text}"), now)], [None; 2], "{text}");
        }
    }
}
