use std::collections::BTreeMap;

use chrono::{Days, NaiveDate};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde::Deserialize;
use serde::de::IntoDeserializer;

use super::*;

fn shown(value: Option<Value>) -> String {
    match value {
        Some(Value::Number(number)) => number.to_string(),
        Some(Value::Date(date)) => date.to_string(),
        None => "?".into(),
    }
}

/// The values of a column whose cells are parted by `|`, and the doubt about it.
fn column_with(name: &str, cells: &str, hints: Hints) -> (String, String) {
    let settled = settle(&[(name, cells.split('|').map(|text| Typed(text, None)).collect())], hints).remove(0);
    (settled.values.into_iter().map(shown).collect::<Vec<_>>().join("|"), settled.doubt.unwrap_or_default())
}

#[test]
fn a_date_is_read_in_every_spelling_that_is_clear_alone() {
    for (texts, iso) in [
        ("2026-04-17|2026/4/17|2026.04.17|17.04.2026|17. 4. 2026|17/04/2026|4/17/2026|17-04-2026", "2026-04-17"),
        ("17 Apr 2026|Apr 17, 2026|April 17th, 2026|17th of April 2026|17-Apr-26|17. April 2026", "2026-04-17"),
        ("Fri, 17 Apr 2026|Fr. 17.04.2026|17 avr. 2026|17 de abril de 2026|2026年4月17日|[[2026-04-17]]", "2026-04-17"),
        (
            "17 Apr 2026, 18:30|2026-04-17 18:30|4/17/26 6:30 PM|17.04.2026 18:30 Uhr|Apr 17, 2026 at 6:30pm",
            "2026-04-17T18:30",
        ),
        ("Apr 17, 2026, 12:30:05\u{202f}AM|2026-04-17t00:30:05.123", "2026-04-17T00:30:05"),
        ("2026-04-17T18:30:00Z|Fri, 17 Apr 2026 18:30:00 +0000 (UTC)", "2026-04-17T18:30:00+00:00"),
        ("2026-04-17T18:30-05:00|2026-04-17 18:30 -0500", "2026-04-17T18:30-05:00"),
        ("2026-03|March 2026|Mär 2026|03/2026", "2026-03"),
        ("2026", "2026"),
    ] {
        for text in texts.split('|') {
            let date = Period::parse(text).unwrap_or_else(|| panic!("{text}"));
            assert_eq!(date.to_string(), iso, "{text}");
            let stored: Result<_, serde::de::value::Error> = Value::deserialize(iso.into_deserializer());
            assert_eq!(stored.unwrap(), Value::Date(date));
        }
    }
}

#[test]
fn a_lone_text_has_only_the_values_that_are_beyond_doubt() {
    let all = |text| Value::all_of(text).into_iter().map(|value| shown(Some(value))).collect::<Vec<_>>().join(" ");
    for (text, values) in [
        ("2026", "2026 2026"),
        ("3.0", "3"),
        ("102,5", "102.5"),
        ("1.200", "1.2"),
        ("-$1,234.50", "-1234.5"),
        ("1.234,5 €", "1234.5"),
        ("(12)", "-12"),
        ("82.5%", "82.5"),
        ("1e3", "1000"),
        ("1:02:03", "3723"),
        ("1h 26m", "5160"),
    ] {
        assert_eq!(all(text), values, "{text}");
    }
    for unclear in
        ["1,200", "01/02/2026", "2026-13-01", "1.2.10", "12/10/10", "5:47", "5 5", "8-10", "nan", "1e999", ""]
    {
        assert_eq!(all(unclear), "", "{unclear}");
    }
}

#[test]
fn a_column_settles_what_its_cells_leave_open() {
    for (name, cells, values) in [
        ("start", "3/4/2026|3/14/2026", "2026-03-04|2026-03-14"),
        ("start", "3/4/26|14/3/26", "2026-04-03|2026-03-14"),
        ("x", "03.04.2026|05.04.2026", "2026-04-03|2026-04-05"),
        ("date", "20260314|20260315", "2026-03-14|2026-03-15"),
        ("Datum", "46095|46096", "2026-03-14|2026-03-15"),
        ("timestamp", "1773446400", "2026-03-14T00:00:00+00:00"),
        ("reps", "12/10/10|15/12/10", "?|?"),
        ("kg", "1,200|102,5", "1.2|102.5"),
        ("kg", "1,200|102.5|5,5|7.5", "1200|102.5|5.5|7.5"),
        ("kcal", "469|1,013|--|n/a", "469|1013|?|?"),
        ("km", "5|6 km|800 m|7|8|DNF", "5|6|?|7|8|?"),
        ("load", "80kg|82.5 KG|185 lbs|90", "80|82.5|?|90"),
        ("reps", "~~10~~12|8|9|~~7~~", "12|8|9|?"),
        ("time", "1:02:03|45:10", "3723|2710"),
        ("Duration", "7m|2h 18m|1h", "420|8280|3600"),
        ("Avg Pace", "5:47|6:00", "347|360"),
        ("slept", "7:30|8:00", "?|?"),
        ("km", "１０．５|5", "10.5|5"),
        ("zip", "00501|10115", "?|?"),
    ] {
        assert_eq!(column_with(name, cells, Hints::default()).0, values, "{cells}");
    }
}

#[test]
fn what_a_column_leaves_open_is_named_with_its_cure() {
    for (cells, values, cause) in [
        ("3/4/2026|5/5/2026", "?|2026-05-05", "--date-order dmy"),
        ("26-03-14|26-03-15", "?|?", "--date-order ymd"),
        ("3/14/2026|14/3/2026|3/4/2026", "2026-03-14|2026-03-14|?", "the day first and"),
        ("Mar 14|Mar 15", "?|?", "has no year"),
        ("14.03.|15.03.", "?|?", "has no year"),
        ("2026-01-04|2026-02-04|13/04/2026|14/04/2026", "2026-01-04|2026-02-04|2026-04-13|2026-04-14", "swapped"),
        ("1,200|2,400", "1200|2400", "was read as 1200"),
    ] {
        let (read, doubt) = column_with("date", cells, Hints::default());
        assert!(read == values && doubt.contains(cause), "{cells}: {read} {doubt}");
    }
    let given = |order| Hints { order: Some(order), ..Hints::default() };
    assert_eq!(column_with("date", "3/4/2026", given(DateOrder::Mdy)), ("2026-03-04".into(), String::new()));
    assert_eq!(column_with("date", "26-03-14", given(DateOrder::Ymd)).0, "2026-03-14");
    assert_eq!(column_with("date", "3/4/2026|14/3/2026", given(DateOrder::Mdy)).0, "2026-04-03|2026-03-14");
}

#[test]
fn random_dates_are_read_truly_or_named_in_a_doubt() {
    let layouts = ["%F", "%-m/%-d/%Y", "%d/%m/%Y", "%d.%m.%y", "%m-%d-%y", "%-d %b %Y", "%A, %B %-d, %Y", "%Y%m%d"];
    for seed in 0..400 {
        let mut random = StdRng::seed_from_u64(seed);
        let first = NaiveDate::from_ymd_opt(2024, 1, 1).unwrap() + Days::new(random.random_range(0..900));
        let days: Vec<_> =
            (0..random.random_range(1..9)).map(|_| first + Days::new(random.random_range(0..60))).collect();
        let written = |layout| days.iter().map(|day| day.format(layout).to_string()).collect::<Vec<_>>().join("|");
        let (read, doubt) = column_with("Date", &written(layouts[seed as usize % layouts.len()]), Hints::default());
        for (read, truth) in read.split('|').zip(written("%F").split('|')) {
            assert!(read == truth || read == "?" && doubt.contains("--date-order"), "seed {seed}: {read} {doubt}");
        }
    }
}

#[test]
fn a_question_names_days_and_months() {
    let today = NaiveDate::from_ymd_opt(2026, 6, 1).unwrap();
    for (question, dates) in [
        ("What did I do on 5 March 2026?", "2026-03-05"),
        ("training on Thursday, March 5th, 2026 and 2026-03-07", "2026-03-05 2026-03-07"),
        ("Was war am 5.3.2026 los?", "2026-03-05"),
        ("the run of 03/05/2026", "2026-05-03 2026-03-05"),
        ("km in March 2026, or on 3/14/26", "2026-03 2026-03-14"),
        ("on the 5th of March, or Nov 19", "2026-03-05 2025-11-19"),
        ("may 10 minutes of set 3 in 2026 help, as in version 1.2.10, 3 sets 2026", ""),
    ] {
        let found: Vec<_> = prose::dates_on(question, today).iter().map(Period::to_string).collect();
        assert_eq!(found.join(" "), dates, "{question}");
    }
}

#[test]
fn a_document_has_one_date() {
    for (metadata, path, date) in [
        ("", "diary/2026-03-09.md", "2026-03-09"),
        ("", "diary/run-2026_03_09-hills.md", "2026-03-09"),
        ("", "20260309T1830 hills.md", "2026-03-09"),
        ("", "diary/2026/03/09.md", "2026-03-09"),
        ("", "March 9th, 2026.md", "2026-03-09"),
        ("", "log/09.03.2026", "2026-03-09"),
        ("", "2026-03-09/plan 2026 v1.2.10.md", ""),
        ("", "03-09-2026.md", "open: 03-09-2026"),
        ("created=2026-01-02|date=2026-01-05", "2026-03-09.md", "2026-01-05"),
        ("modified=2026-05-01|due=2026-06-01", "2026-03-09.md", "2026-03-09"),
        ("date=03/09/2026", "2026-03-09.md", "2026-03-09"),
        ("date=03/09/2026|modified=2026-05-01", "a.md", "open: 03/09/2026"),
        ("kcal=2026|born=1990-01-01", "a.md", ""),
    ] {
        let pairs = metadata.split('|').filter_map(|pair| pair.split_once('='));
        let metadata: BTreeMap<_, _> = pairs.map(|(key, text)| (key.to_owned(), vec![text.to_owned()])).collect();
        let found = date_of(&metadata, path, None).map(|date| date.map(|date| date.to_string()).unwrap_or_default());
        assert_eq!(found.unwrap_or_else(|text| format!("open: {text}")), date, "{path}");
    }
}
