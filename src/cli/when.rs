//! Moments and lengths of time, as people type them. Dates and clocks are local.

use crate::base::time::{Date, Time};
use crate::sys;
use std::time::Duration;

pub const HINT: &str = "30s, 10m, 2h, 3d, 1w, today, yesterday, a time like 09:00 or a date like 2026-08-03";
const UNITS: [(char, u64); 5] = [('s', 1), ('m', 60), ('h', 3600), ('d', 86_400), ('w', 604_800)];

pub fn length(text: &str) -> Option<Duration> {
    let (count, unit) =
        UNITS.iter().find_map(|&(unit, seconds)| Some((text.strip_suffix(unit)?, seconds)))?;
    Some(Duration::from_secs(u64::from(count.parse::<u32>().ok()?) * unit))
}

pub fn moment(text: &str, now: Time) -> Option<Time> {
    let today = (now.seconds() + sys::utc_offset(now)).div_euclid(86_400);
    let local = |day, minute| sys::local_time(Date::from_days(day), minute);
    let minute = |clock: &str| {
        let (hour, minute) = clock.split_once(':').filter(|(_, minute)| minute.len() == 2)?;
        let (hour, minute): (u8, u8) = (hour.parse().ok()?, minute.parse().ok()?);
        (hour < 24 && minute < 60).then_some(i64::from(hour) * 60 + i64::from(minute))
    };
    let (date, clock) = text.split_once([' ', 't']).unwrap_or((text, "00:00"));
    if let Some(date) = Date::parse(date.as_bytes()) {
        return Some(local(date.days(), minute(clock)?));
    }
    match (text, minute(text)) {
        ("today", _) => Some(local(today, 0)),
        ("yesterday", _) => Some(local(today - 1, 0)),
        (_, Some(minute)) => {
            [today, today - 1].map(|day| local(day, minute)).into_iter().find(|&at| at <= now)
        }
        _ => Some(now - length(text)?),
    }
}
