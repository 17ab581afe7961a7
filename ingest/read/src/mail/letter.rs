//! A message as a mail program shows it, whichever form it was saved in.

use mail_parser::DateTime;
use pincite_core::document::Fields;

use crate::text::front_matter::add_field;

/// How many messages and signatures may be around a message that is read.
pub(super) const MAX_DEPTH: usize = 8;

pub(super) const ENCRYPTED: &str = "it is encrypted; save a decrypted copy from your mail program";

pub(super) const PARTIES: [&str; 4] = ["From", "To", "Cc", "Bcc"];

#[derive(Default)]
pub(super) struct Letter {
    pub subject: Option<String>,
    /// Those of each of [`PARTIES`].
    pub parties: [Vec<Person>; 4],
    pub date: Option<DateTime>,
    pub id: Option<String>,
    /// Whether it names a message that it follows.
    pub follows_another: bool,
    /// The parts of its body without formatting, and the same with it.
    pub plain: Vec<Part>,
    pub rich: Vec<Part>,
    pub files: Vec<File>,
    pub attached: Vec<Letter>,
    pub is_encrypted: bool,
    pub is_damaged: bool,
    /// Whether it has messages past [`MAX_DEPTH`].
    pub is_too_deep: bool,
    /// Thunderbird keeps a deleted message in its mailbox until it compacts that.
    pub is_deleted: bool,
}

pub(super) struct Person {
    pub name: Option<String>,
    pub address: Option<String>,
}

pub(super) enum Part {
    Text(String),
    Html(String),
    Rtf(Vec<u8>),
}

pub(super) struct File {
    /// Empty if it has none.
    pub name: String,
    /// Its media type, in lower case.
    pub kind: String,
    pub bytes: Vec<u8>,
}

impl Letter {
    /// The sender's own day, which is what a person would filter on.
    pub fn day(&self) -> Option<String> {
        self.date.map(|date| format!("{:04}-{:02}-{:02}", date.year, date.month, date.day))
    }

    pub fn file_names(&self) -> Vec<String> {
        self.files.iter().map(|file| file.name.clone()).filter(|name| !name.is_empty()).collect()
    }

    /// Who sent it to whom, and when.
    pub fn fields(&self) -> Fields {
        let mut fields = Fields::default();
        for (header, people) in PARTIES.iter().zip(&self.parties) {
            let names = people.iter().flat_map(|one| [one.address.clone(), one.name.clone()]).flatten();
            add_field(&mut fields, header, names.collect());
        }
        add_field(&mut fields, "date", self.day().into_iter().collect());
        add_field(&mut fields, "message-id", self.id.clone().into_iter().collect());
        fields
    }
}
