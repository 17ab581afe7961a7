//! A seeded property of sheets with several blocks: each value keeps its sign, its row's label and its own heading.

use std::collections::BTreeMap;

use pincite_core::document::CAPTION;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::binary_books::xlsb;
use super::packages::{all, odf, sheet_data, xls, xlsx};
use super::sheets::settled;

const SEEDS: u64 = 40;

/// A number, with its block's caption, its row's label and its column's name.
type Fact = (String, String, String, String);

struct Sheet {
    random: StdRng,
    cells: BTreeMap<(usize, usize), String>,
    facts: Vec<Fact>,
}

impl Sheet {
    /// One to three columns of blocks, whose rows need not line up.
    fn new(seed: u64) -> Self {
        let mut sheet = Self { random: StdRng::seed_from_u64(seed), cells: BTreeMap::new(), facts: Vec::new() };
        let (mut left, mark) = (sheet.random.random_range(0..2), if sheet.random.random() { "*" } else { "" });
        let has_own_names = seed.is_multiple_of(3);
        for _ in 0..sheet.random.random_range(1..4) {
            let mut top = sheet.random.random_range(0..2);
            for _ in 0..sheet.random.random_range(2..5) {
                top = sheet.add_block(top, left, mark, has_own_names);
                top += sheet.random.random_range(usize::from(has_own_names)..3);
            }
            left += sheet.random.random_range(6..8);
        }
        sheet
    }

    fn word(&self, kind: &str) -> String {
        format!("{kind}{}x", self.cells.len())
    }

    /// Gives the row below the block. `mark` makes its caption and its header bold.
    fn add_block(&mut self, top: usize, left: usize, mark: &str, has_own_names: bool) -> usize {
        let caption = self.word("caption");
        self.cells.insert((top, left), format!("{mark}{caption}"));
        let mut names = Vec::new();
        for (at, name) in
            ["lift", "reps", "load", "rest", "change"].iter().enumerate().take(self.random.random_range(3..6))
        {
            names.push(if has_own_names && at > 0 { self.word(name) } else { (*name).to_owned() });
            self.cells.insert((top + 1, left + at), format!("{mark}{}", names[at]));
        }
        let end = top + self.random.random_range(4..9);
        for row in top + 2..end {
            let label = self.word("label");
            self.cells.insert((row, left), label.clone());
            for (at, name) in names.iter().enumerate().skip(1) {
                if at == 1 || row == top + 2 || self.random.random_bool(0.85) {
                    let number = format!("{}{}.5", if self.random.random() { "-" } else { "" }, self.cells.len());
                    self.cells.insert((row, left + at), number.clone());
                    self.facts.push((number, caption.clone(), label.clone(), name.clone()));
                }
            }
        }
        end
    }

    fn rows(&self) -> Vec<Vec<String>> {
        let (height, width) = self.cells.keys().fold((0, 0), |(rows, columns), at| (at.0.max(rows), at.1.max(columns)));
        let cell = |row, column| self.cells.get(&(row, column)).cloned().unwrap_or_default();
        (0..=height).map(|row| (0..=width).map(|column| cell(row, column)).collect()).collect()
    }
}

fn ods(rows: &[Vec<String>]) -> Vec<u8> {
    let cell = |text: &String| match text.strip_prefix('*') {
        Some(text) => format!(r#"<table-cell style-name="b"><p>{text}</p></table-cell>"#),
        None => format!("<table-cell><p>{text}</p></table-cell>"),
    };
    let rows = all(rows, |row| format!("<table-row>{}</table-row>", all(row, cell)));
    let bold = r#"<style name="b"><text-properties font-weight="bold"/></style>"#;
    odf("spreadsheet", bold, &format!(r#"<table name="S">{rows}</table>"#))
}

#[test]
fn every_word_of_a_sheets_blocks_keeps_its_sign_its_label_and_its_heading() {
    for seed in 0..SEEDS {
        let mut sheet = Sheet::new(seed);
        sheet.facts.sort();
        let rows = sheet.rows();
        let plain: Vec<Vec<String>> =
            rows.iter().map(|row| row.iter().map(|it| it.replace('*', "")).collect()).collect();
        let csv = all(&plain, |row| row.join(if seed % 2 == 0 { "," } else { ";" }) + "\n");
        for (name, file) in [
            ("a.xlsx", xlsx(&[("S", sheet_data(&rows))], &[])),
            ("a.xlsb", xlsb(&rows, false)),
            ("a.xls", xls(&plain)),
            ("a.ods", ods(&rows)),
            ("a.csv", csv.clone().into_bytes()),
        ] {
            let mut facts: Vec<Fact> = Vec::new();
            for document in settled(name, file).documents {
                let cells = document.fields.record.unwrap().cells;
                let text =
                    |name| cells.iter().find(|it| it.column == name).map(|it| it.text.clone()).unwrap_or_default();
                assert_eq!(document.body.sections[0].context.clone().unwrap_or_default(), text(CAPTION));
                for (cell, number) in cells.iter().filter_map(|cell| Some((cell, cell.value?.number()?))) {
                    assert!(document.body.text.lines().any(|line| line == format!("{}: {number}", cell.column)));
                    facts.push((number.to_string(), text(CAPTION), text("lift"), cell.column.clone()));
                }
            }
            facts.sort();
            let wrong = sheet.facts.iter().find(|fact| facts.binary_search(fact).is_err());
            let read = wrong.map(|wrong| facts.iter().find(|fact| fact.0 == wrong.0));
            assert!(facts == sheet.facts, "{name} of seed {seed}: {wrong:?} is {read:?} in\n{csv}");
        }
    }
}
