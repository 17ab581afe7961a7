//! Serena's critical rules, which apply to every task.

use std::sync::Arc;

use crate::config::Source;
use crate::view::View;
use crate::words::Passages;

pub(crate) const PATH: &str = ".serena/ai/critical.llm.txt";

pub(crate) fn load(view: &View) -> Option<Arc<Passages>> {
    let rules = view.has(Source::Rules, PATH).then(|| {
        view.load(PATH, |text| match Passages::from_ruled(&text) {
            rules if rules.text.is_empty() => Err("it is empty".to_owned()),
            rules => Ok(rules),
        })
    });
    rules.flatten()
}
