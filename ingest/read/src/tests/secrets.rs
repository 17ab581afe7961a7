//! What counts as a secret, and that removing one moves nothing else. All are made up, and are put together at run time.

use std::path::Path;

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::{Format, SECRET_MARK, read, read_verbatim, without_secrets};

const CORE: &str = "q7Zk2Wm9Xv4R";

fn pem(which: &str) -> String {
    format!("-----{which} PRIV{} KEY-----", "ATE")
}

/// Each with `§` where the secret is.
fn secrets() -> Vec<(&'static str, String)> {
    let (long, data) = (CORE.repeat(3), CORE.repeat(5));
    vec![
        ("Use §.", ["gh", "p_", &long].concat()),
        (r#"print("a\n§")"#, ["gh", "p_", &long].concat()),
        ("(§)", ["AK", "IA", "Q7MZ2KD94XW1TB6R"].concat()),
        ("`§`", ["sk", "-ant-api03-", &long].concat()),
        ("login(§)", ["h", "f_", &long].concat()),
        ("https://app:§@db/app", CORE.into()),
        ("curl -H 'Authorization: Bearer §'", long.clone()),
        ("aws_secret_access_key = §", format!("{CORE}/{CORE}+a")),
        ("SECRET_KEY = '§'", long.clone()),
        ("export API_TOKEN=§ && run", CORE.into()),
        ("https://host/a?token=t&api_key=§&page=2", CORE.into()),
        ("Server=db;AccountKey=§;Port=1", format!("{long}==")),
        (r#"{\"password\": \"§\"}"#, CORE.into()),
        ("password: str = '§'", "zebrafish".into()),
        ("**Password:** §", "otter7!".into()),
        ("Wi-Fi password | §", "Sommer2031".into()),
        ("| user | password |\n|---|---|\n| ann | § |", "blue walrus".into()),
        (r#""key": "§\n","#, format!(r"{}\n{data}\n{CORE}\n{}", pem("BEGIN"), pem("END"))),
        ("cut short: §", format!("{} {data} {data}", pem("BEGIN"))),
    ]
}

#[test]
fn only_the_secret_is_replaced() {
    for (text, secret) in secrets() {
        let cleaned = without_secrets(text.replace('§', &secret));
        assert_eq!(cleaned, text.replace('§', SECRET_MARK));
        assert_eq!(without_secrets(cleaned.clone()), cleaned);
    }
    let code = |lines: [&str; 3]| format!("k = \"{}\" +\n  \"{}\" +\n  \"{}\";", lines[0], lines[1], lines[2]);
    assert_eq!(without_secrets(code([&pem("BEGIN"), &CORE.repeat(5), &pem("END")])), code([SECRET_MARK; 3]));
}

#[test]
fn code_and_prose_about_secrets_stay() {
    for text in [
        &format!("if line == '{}':\n    start_reading()\nelif line == '{}':", pem("BEGIN"), pem("END")),
        "fn open(token: Uint8Array, private_key: Ed25519PrivateKey, password: String)",
        "password = password1\npassword = form.password2\ntoken = sha256(input)\nif password == other123:",
        "PASSWORD_FIELD = 'password'\nnew_password = \"new_password1\"\npassword: ${DB_PASSWORD_2}",
        "The secret: consistency. A password: something that you know.",
        "class='sk-fading-circle-with-12-dots' task-sk-2031-quarterly-planning-notes",
        "postgres://postgres:postgres@db/app, https://user:$TOKEN_2@host and Bearer YOUR_ACCESS_TOKEN_1",
        "| name | needs password | token |\n|---|---|---|\n| a | yes | running |",
    ] {
        assert_eq!(without_secrets(text.into()), text);
    }
}

#[test]
fn a_document_keeps_its_lines_and_each_section_its_other_words() {
    let (mut random, secrets) = (StdRng::seed_from_u64(21), secrets());
    for _ in 0..200 {
        let (mut written, mut expected) = (String::new(), String::new());
        for _ in 0..random.random_range(1..12) {
            let (text, secret) = secrets.choose(&mut random).unwrap();
            let text = *[text, "# Café", "## §", "Ünë phrase.", "- 項目"].choose(&mut random).unwrap();
            let secret = if text == "## §" { &secrets[0].1 } else { secret };
            written += &(text.replace('§', secret) + "\n\n");
            expected += &(text.replace('§', SECRET_MARK) + "\n\n");
        }
        let [cleaned, verbatim] = [read, read_verbatim]
            .map(|reader| reader(Path::new("a.md"), Format::Markdown, written.as_bytes()).unwrap().documents.remove(0));
        assert_eq!(cleaned.body.text, expected);
        assert!(!format!("{cleaned:?}").contains(CORE), "{cleaned:?}");
        let parts = |body: &pincite_core::document::Body| -> Vec<String> {
            body.sections.iter().map(|section| body.text[section.bytes.clone()].to_owned()).collect()
        };
        let count_words = |part: &String| ["Café", "phrase", "項目", "\n"].map(|word| part.matches(word).count());
        assert!(parts(&cleaned.body).iter().map(count_words).eq(parts(&verbatim.body).iter().map(count_words)));
    }
}

#[test]
fn nothing_in_the_seeds_is_taken_for_a_secret() {
    let (mut places, mut files) = (vec![Path::new(env!("CARGO_MANIFEST_DIR")).join("../../seeds")], 0);
    while let Some(place) = places.pop() {
        if let Ok(entries) = std::fs::read_dir(&place) {
            places.extend(entries.map(|entry| entry.unwrap().path()));
        } else if let Ok(text) = std::fs::read_to_string(&place) {
            assert!(without_secrets(text.clone()) == text, "{}", place.display());
            files += 1;
        }
    }
    assert!(files > 50);
}
