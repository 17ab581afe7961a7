//! Every word of a generated PDF is in a section, and every cell is in its own row. In a table that crosses pages,
//! every value keeps its sign, its row's label, its column's name and its heading.

use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use super::super::samples::{line, pdf, pdf_with};
use super::super::try_read;

/// A line of text, with its left and its baseline.
type Piece = (usize, usize, String);

struct Writer {
    random: StdRng,
    /// Each word, with the table's row that it is in. No two are alike.
    words: Vec<(String, Option<usize>)>,
    rows: usize,
}

impl Writer {
    fn word(&mut self, row: Option<usize>) -> String {
        let number = self.words.len();
        let word: String =
            [number / 676, number / 26, number].map(|at| char::from(b'a' + (at % 26) as u8)).iter().collect();
        let word = format!("{}{word}", ["s", "Tr", "B", "pl"][self.random.random_range(0..4)]);
        self.words.push((word.clone(), row));
        word
    }

    fn phrase(&mut self, words: usize, row: Option<usize>) -> String {
        (0..words).map(|_| self.word(row)).collect::<Vec<_>>().join(" ")
    }

    fn amount(&mut self, row: usize) -> String {
        let amount = format!("{}.{}", self.words.len(), self.random.random_range(10..100));
        self.words.push((amount.clone(), Some(row)));
        amount
    }

    /// One column of prose or two.
    fn prose(&mut self, top: usize) -> Vec<Piece> {
        let (lefts, words) = if self.random.random() { (&[72][..], 12) } else { (&[72, 320][..], 6) };
        let lines = self.random.random_range(2..6);
        let places = lefts.iter().flat_map(|left| (0..lines).map(move |at| (*left, top - 12 * at)));
        places.map(|(left, y)| (left, y, self.phrase(words, None))).collect()
    }

    /// A table, cell by cell. Its second column may wrap, and its last has gaps.
    fn table(&mut self, top: usize) -> Vec<Piece> {
        let (columns, padding) = (self.random.random_range(3..6), self.random.random_range(0..10));
        let (may_wrap, has_amounts) = (self.random.random(), self.random.random_bool(0.7));
        let (mut pieces, mut y) = (Vec::new(), top);
        for _ in 0..self.random.random_range(3..7) {
            self.rows += 1;
            let lines = if may_wrap && self.random.random() { 2 } else { 1 };
            pieces.push((72, y, self.word(Some(self.rows))));
            for at in 0..lines {
                let words = self.random.random_range(1..5);
                pieces.push((140, y - 12 * at, self.phrase(words, Some(self.rows))));
            }
            for column in 2..columns {
                if column < 4 || self.random.random_bool(0.7) {
                    let text = if has_amounts { self.amount(self.rows) } else { self.word(Some(self.rows)) };
                    pieces.push((180 + 75 * column, y, text));
                }
            }
            y -= 12 * lines + padding;
        }
        pieces
    }

    fn page(&mut self) -> String {
        let (mut page, mut top) = (Vec::new(), self.random.random_range(700..760));
        while top > 300 {
            let mut block = if self.random.random() { self.prose(top) } else { self.table(top) };
            top = block.iter().map(|(_, y, _)| *y).min().unwrap() - self.random.random_range(30..120);
            match self.random.random_range(0..6) {
                0 => block.sort_by_key(|(x, y, _)| (*x, usize::MAX - y)),
                1 => block.sort_by_key(|(x, y, _)| (usize::MAX - y, *x)),
                2 => block.sort_by_key(|(x, y, _)| (usize::MAX - y, usize::MAX - x)),
                3 => block.reverse(),
                4 => block.shuffle(&mut self.random),
                _ => {}
            }
            page.push(block);
        }
        if self.random.random() {
            page.shuffle(&mut self.random);
        }
        page.iter().flatten().map(|(x, y, text)| line("F1", 10, *x, *y, text)).collect()
    }
}

#[test]
fn every_word_is_in_a_section_and_every_cell_in_its_row() {
    for seed in 0..60 {
        let mut writer = Writer { random: StdRng::seed_from_u64(seed), words: Vec::new(), rows: 0 };
        let pages: Vec<String> = (0..=seed % 3).map(|_| writer.page()).collect();
        let contents = try_read("a.pdf", pdf(&pages)).unwrap();
        assert_eq!(contents.warnings, [""; 0], "seed {seed}");
        let body = &contents.documents[0].body;
        let lines: Vec<&str> = body.sections.iter().flat_map(|it| body.text[it.bytes.clone()].lines()).collect();
        let places = lines.iter().enumerate().flat_map(|(at, line)| line.split(' ').map(move |word| (word, at)));
        let places: std::collections::HashMap<&str, usize> = places.collect();
        let mut last = None;
        for (word, row) in &writer.words {
            let place =
                *places.get(word.as_str()).unwrap_or_else(|| panic!("seed {seed} loses {word}:\n{}", body.text));
            if let Some((last_row, last_place)) = last.replace((*row, place))
                && (row.is_some() || last_row.is_some())
            {
                let near = lines[place.min(last_place).saturating_sub(1)..=place.max(last_place)].join("\n");
                assert_eq!(*row == last_row, place == last_place, "seed {seed} moves {word}:\n{near}");
            }
        }
    }
}

/// A value as it should be read, with its heading, its row's label and its column's name.
type Value = (String, [String; 3]);

/// Pages that are filled from the top, as a word processor fills them.
struct Report {
    writer: Writer,
    pages: Vec<String>,
    y: usize,
    /// How far the even pages' text lies to the right, and whether the pages have a footer.
    shift: usize,
    has_footer: bool,
    values: Vec<Value>,
}

impl Report {
    /// Goes down by `height`, and says whether that took a new page.
    fn down(&mut self, height: usize) -> bool {
        let is_full = self.y < 80 + height;
        self.y = if is_full { 720 } else { self.y - height };
        if is_full {
            let footer = format!("Squad report, page {}", self.pages.len() + 1);
            self.pages.push(if self.has_footer { line("F1", 8, 72, 30, &footer) } else { String::new() });
        }
        is_full
    }

    /// In `F3`, code 3 is a journal's minus.
    fn write(&mut self, font: &str, size: u32, x: usize, text: &str) {
        let text = text.replace('−', &format!(") Tj /F3 {size} Tf (\\3) Tj /{font} {size} Tf ("));
        let drawn = line(font, size, x + self.shift * (1 - self.pages.len() % 2), self.y, &text);
        self.pages.last_mut().unwrap().push_str(&drawn);
    }

    fn table(&mut self) {
        let random = &mut self.writer.random;
        let (columns, rows, pitch) =
            (random.random_range(2..6), random.random_range(4..70), random.random_range(13..24));
        let (font, repeats) = (if random.random() { "F2" } else { "F1" }, random.random_bool(0.3));
        let heading = format!("Part {}", self.writer.word(None));
        let names: Vec<String> = (0..columns).map(|_| self.writer.word(None)).collect();
        let header = |report: &mut Self| {
            names.iter().enumerate().for_each(|(at, name)| report.write(font, 10, 72 + 90 * at, name));
        };
        // A heading stays with the header and the first row.
        self.down(if self.y < 200 { 200 } else { 40 });
        self.write("F2", 16, 72, &heading);
        self.down(26);
        header(self);
        for _ in 0..rows {
            if self.down(pitch) && repeats {
                header(self);
                self.down(pitch);
            }
            let label = self.writer.word(None);
            self.write("F1", 10, 72, &label);
            for (at, name) in names.iter().enumerate().skip(1) {
                if at == 1 || self.writer.random.random_bool(0.9) {
                    let sign = ["", "", "-", "−", "+", "<"][self.writer.random.random_range(0..6)];
                    let value = format!("{sign}{}", self.writer.amount(0));
                    self.write("F1", 10, 72 + 90 * at, &value);
                    self.values.push((value, [heading.clone(), label.clone(), name.clone()]));
                }
            }
        }
    }
}

#[test]
fn every_value_keeps_its_sign_label_column_and_heading_across_pages() {
    for seed in 0..40 {
        let writer = Writer { random: StdRng::seed_from_u64(seed), words: Vec::new(), rows: 0 };
        let (shift, has_footer) = (if seed % 3 == 0 { 30 } else { 0 }, seed % 2 == 0);
        let mut report = Report { writer, pages: Vec::new(), y: 0, shift, has_footer, values: Vec::new() };
        (0..3).for_each(|_| report.table());
        let font = "<< /Subtype /Type1 /BaseFont /AdvP4C4E74 /Encoding << /Differences [3 /C0] >> >>".to_owned();
        let contents = try_read("a.pdf", pdf_with(&report.pages, &[font], "")).unwrap();
        assert_eq!(contents.warnings, [""; 0], "seed {seed}");
        let (document, mut read) = (&contents.documents[0], std::collections::HashMap::new());
        for section in &document.body.sections {
            let text = &document.body.text[section.bytes.clone()];
            let trail = [&document.fields.title].into_iter().chain(&section.headings).filter(|it| !it.is_empty());
            let heading = trail.cloned().collect::<Vec<_>>().join(" > ");
            for table in text.split("\n\n").filter(|block| block.starts_with('|')) {
                let cells = |row: &str| row.split('|').skip(1).map(|cell| cell.trim().to_owned()).collect::<Vec<_>>();
                let names = cells(section.context.as_deref().unwrap_or_else(|| table.lines().next().unwrap()));
                for row in table.lines().skip(2).map(cells) {
                    for (value, name) in row.iter().zip(&names) {
                        read.insert(value.clone(), [heading.clone(), row[0].clone(), name.clone()]);
                    }
                }
            }
        }
        for (value, labels) in &report.values {
            assert_eq!(read.get(value), Some(labels), "seed {seed}, {value}:\n{}", document.body.text);
        }
    }
}
