//! Finds where a reply starts to repeat an earlier message that it does not mark with `>`.

use super::letter::Letter;
use crate::body::outline::lines;
use crate::pattern;

/// A mail program writes this many lines of an earlier message's headers at most, wrapped ones included.
const MAX_HEADER_LINES: usize = 8;

/// The byte of the body's `text` from which all is quoted. What is forwarded is no quotation, and may be the only copy.
pub(super) fn tail(letter: &Letter, text: &str) -> Option<usize> {
    let subject = letter.subject.as_deref().unwrap_or_default();
    if pattern!(r"(?i)^\s*(?:\[[^\]]*\]\s*)*(?:fwd?|wg|tr|rv|enc|doorst|vb|转发|転送)\s*[:：]").is_match(subject) {
        return None;
    }
    let is_reply = letter.follows_another
        || pattern!(r"(?i)^\s*(?:\[[^\]]*\]\s*)*(?:re|aw|sv|antw|res?|r|odp|回复|答复)\s*[:：]").is_match(subject);
    let rule = pattern!(
        r"(?ix) ^\s* -{2,} \s* (?: original\ message | reply\ message | ursprüngliche\ nachricht | original-?nachricht
            | message\ d['’]origine | mensaje\ original | messaggio\ originale | mensagem\ original
            | oorspronkelijk\ bericht | 原始邮件 | 元のメッセージ ) \s* -{2,} $"
    );
    let from = pattern!(r"(?i)^[\s*|]*(?:from|von|de|da|van|från|fra|od|от|发件人|差出人)[\s*]*[:：]");
    // "From", "To" and "Date" alone may be a journey's.
    let proof = pattern!(
        r"(?ix) ^[\s*|]* (?: (?<sent> sent | gesendet | envoyé | enviad[oa](?:\ el|\ em)? | inviato | verzonden | skickat | sendt
            | отправлено | 发送时间 | 送信日時 ) | subject | betreff | objet | asunto | oggetto | assunto | onderwerp ) [\s*]* [:：]"
    );
    let is_proof = |line| proof.captures(line).is_some_and(|found| is_reply || found.name("sent").is_some());
    let wrote = pattern!(r"^\s*(?:On|Am|Le|El|Op) .*[0-9].*\b(?:wrote|schrieb|écrit|escribió|schreef)\b.*:$");
    let filled: Vec<_> = lines(text).filter(|(_, line)| !line.is_empty()).collect();
    let following = |at: usize| filled[at + 1..].iter().map(|(_, line)| *line);
    let at = filled.iter().enumerate().position(|(at, (_, line))| {
        rule.is_match(line)
            || is_reply && wrote.is_match(line)
            || from.is_match(line) && following(at).take(MAX_HEADER_LINES).any(is_proof)
    })?;
    // Where the earlier message does have its marks, the lines between them are answers.
    let is_header = |line: &&str| pattern!(r"^[\s*]*[\w -]{1,16}[\s*]*[:：]").is_match(line);
    let first = following(at).find(|line| !is_header(line));
    (!first.is_some_and(|line| line.trim_start().starts_with('>'))).then_some(filled[at].0.start)
}
