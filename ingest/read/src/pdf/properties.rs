//! What a file's properties say of the paper that it is: its Info dictionary, and its XMP packet.

use lopdf::Document;

use super::file::{dictionary, get, text, unpack};
use crate::body::paper::Claims;
use crate::office::xml;

/// A packet that records each edit of each picture has more, and is not worth reading.
const MAX_PACKET_BYTES: u64 = 4 << 20;

pub(super) fn claims(document: &Document) -> Claims {
    let info = |key: &[u8]| text(document, dictionary(document, &document.trailer, b"Info")?, key);
    let packet = document.catalog().ok().and_then(|catalog| get(document, catalog, b"Metadata")?.as_stream().ok());
    let packet = packet.and_then(|packet| unpack(packet, &mut { MAX_PACKET_BYTES }).ok()?).unwrap_or_default();
    let packet = String::from_utf8_lossy(&packet);
    let packet = xml::parse(packet.trim_end_matches('\0')).ok();
    let values = |names: &[&str]| {
        let mut values: Vec<String> = Vec::new();
        for node in packet.iter().flat_map(|it| it.descendants()).filter(|it| it.has_tag_name("Description")) {
            values.extend(node.attributes().filter(|it| names.contains(&it.name())).map(|it| it.value().to_owned()));
            for property in node.children().filter(|it| names.contains(&it.tag_name().name())) {
                let texts = property.descendants().filter(roxmltree::Node::is_text).filter_map(|it| it.text());
                values.extend(texts.filter(|text| !text.trim().is_empty()).map(str::to_owned));
            }
        }
        values
    };
    // Publishers put the paper's own citation there. An abstract, which may cite others, is longer.
    let citations = [info(b"Subject"), info(b"Title")].into_iter().flatten().filter(|text| text.len() < 160);
    Claims {
        authors: vec![values(&["creator"]), info(b"Author").into_iter().collect()],
        dates: [values(&["coverDate", "coverDisplayDate"]), values(&["publicationDate"])].concat(),
        dois: values(&["doi", "DOI", "identifier"]).into_iter().chain(info(b"doi")).collect(),
        citations: citations.collect(),
    }
}
