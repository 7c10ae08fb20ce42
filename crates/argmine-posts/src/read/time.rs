//! Dates and times, in the spellings that exports and spreadsheets use.

use std::sync::LazyLock;

use jiff::civil::{Date, Time};
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};
use regex::Regex;

/// Which comes first in a date such as 01/02/2024.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    /// The day.
    DayFirst,
    /// The month.
    MonthFirst,
}

/// What a text may mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reading {
    Unreadable,
    Certain(Timestamp),
    /// With the day first, and with the month first. At least one is a date.
    Ordered(Option<Timestamp>, Option<Timestamp>),
}

impl Reading {
    pub fn settle(self, order: Option<DateOrder>) -> Option<Timestamp> {
        match (self, order) {
            (Self::Certain(time), _) => Some(time),
            (Self::Ordered(time, _), Some(DateOrder::DayFirst)) => time,
            (Self::Ordered(_, time), Some(DateOrder::MonthFirst)) => time,
            _ => None,
        }
    }

    /// The order that this date proves.
    pub fn order(self) -> Option<DateOrder> {
        match self {
            Self::Ordered(Some(_), None) => Some(DateOrder::DayFirst),
            Self::Ordered(None, Some(_)) => Some(DateOrder::MonthFirst),
            _ => None,
        }
    }
}

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
/// Hours east of UTC. Names that mean several zones, such as IST, are left unread.
const ZONES: [(&str, i32); 11] = [
    ("z", 0),
    ("utc", 0),
    ("gmt", 0),
    ("bst", 1),
    ("cet", 1),
    ("cest", 2),
    ("est", -5),
    ("edt", -4),
    ("pst", -8),
    ("pdt", -7),
    ("cdt", -5),
];

/// `known` is the order of day and month, if the user or the file has shown it.
pub(super) fn parse(text: &str, known: Option<DateOrder>) -> Reading {
    let text = text.trim();
    if let Ok(time) = text.parse() {
        return Reading::Certain(time);
    }
    match text.parse::<f64>() {
        Ok(number) => count(number).map(Reading::Certain),
        Err(_) if text.len() < 80 => spelled(&text.to_lowercase(), known),
        Err(_) => None,
    }
    .unwrap_or(Reading::Unreadable)
}

/// A spreadsheet's days, a date as eight digits, or seconds since 1970 or their thousandth parts.
fn count(number: f64) -> Option<Timestamp> {
    let whole = number as i64;
    match whole {
        20_000..80_000 => Timestamp::from_second(((number - 25_569.0) * 86_400.0).round() as i64).ok(),
        19_700_101..21_000_101 => at([whole / 10_000, whole / 100 % 100, whole % 100], Time::midnight(), 0),
        _ => {
            let unit =
                [1.0, 1e3, 1e6, 1e9].into_iter().find(|unit| (1e8..4.2e9).contains(&(number / unit)))?;
            Timestamp::from_microsecond((number * (1e6 / unit)).round() as i64).ok()
        }
    }
}

fn at([year, month, day]: [i64; 3], clock: Time, offset: i32) -> Option<Timestamp> {
    let year = if year < 100 { year + if year < 70 { 2000 } else { 1900 } } else { year };
    let date = Date::new(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?).ok()?;
    Offset::from_seconds(offset).ok()?.to_timestamp(date.to_datetime(clock)).ok().filter(|_| year >= 1900)
}

fn spelled(text: &str, known: Option<DateOrder>) -> Option<Reading> {
    static CLOCK: LazyLock<Regex> = LazyLock::new(|| {
        let clock = r"([0-9]{1,2}):([0-9]{2})(?::([0-9]{2}(?:[.,][0-9]+)?))?\s*(?:([ap])\.?m\b\.?)?";
        Regex::new(&format!(r"{clock}(?:\s*(?:gmt|utc)?([+-][0-9]{{1,2}}?):?([0-9]{{2}})?\b)?")).unwrap()
    });
    static PART: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[0-9]+|\p{L}+").unwrap());
    let (mut clock, mut offset) = (Time::midnight(), None);
    if let Some(found) = CLOCK.captures(text) {
        let number =
            |group| found.get(group).and_then(|digits| digits.as_str().replace(',', ".").parse::<f64>().ok());
        let hour = number(1)? as i8;
        let hour = found.get(4).map_or(hour, |half| hour % 12 + if half.as_str() == "p" { 12 } else { 0 });
        let seconds = SignedDuration::from_micros((number(3).unwrap_or(0.0) * 1e6).round() as i64);
        clock = Time::new(hour, number(2)? as i8, 0, 0).ok()?.checked_add(seconds).ok()?;
        offset = number(5)
            .map(|hours| (3600.0 * hours + (60.0 * number(6).unwrap_or(0.0)).copysign(hours)) as i32);
    }
    let date = CLOCK.replace(text, " ");
    let (mut numbers, mut month) = (Vec::new(), None);
    for part in PART.find_iter(&date).map(|part| part.as_str()) {
        let begins = |name: &&str| part.len() >= 3 && name.starts_with(part);
        if let Ok(number) = part.parse::<i64>() {
            numbers.push(number);
        } else if let Some(index) = MONTHS.iter().position(begins) {
            month = Some(index as i64 + 1);
        } else if let Some((_, hours)) = ZONES.iter().find(|(name, _)| *name == part) {
            offset = offset.or(Some(3600 * hours));
        } else if !WEEKDAYS.iter().any(begins) && !["t", "at", "of", "st", "nd", "rd", "th"].contains(&part) {
            return None;
        }
    }
    let at = |date| at(date, clock, offset.unwrap_or(0));
    match (month, &numbers[..]) {
        (Some(month), &[year @ 1000..=9999, day] | &[day, year]) => {
            at([year, month, day]).map(Reading::Certain)
        }
        (None, &[year @ 1000..=9999, month, day]) => at([year, month, day]).map(Reading::Certain),
        // Dates with dots have the day first, unless something shows otherwise.
        (None, &[day, month, year])
            if day == month || date.contains('.') && month <= 12 && known.is_none() =>
        {
            at([year, month, day]).map(Reading::Certain)
        }
        (None, &[first, second, year]) => match (at([year, second, first]), at([year, first, second])) {
            (None, None) => None,
            (day_first, month_first) => Some(Reading::Ordered(day_first, month_first)),
        },
        _ => None,
    }
}
