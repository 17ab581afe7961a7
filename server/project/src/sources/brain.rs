//! Project Brain's `state.json`, in both of its shapes.

use std::sync::Arc;

use chrono::{DateTime, Local, NaiveDate, NaiveDateTime, Utc};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::json::{elements, members, parse_object, string, strings};
use crate::config::Source;
use crate::markdown::shorten;
use crate::view::View;

pub(crate) const PATH: &str = ".project-brain/core/state.json";
const STALE_AFTER_SECONDS: i64 = 3600;

/// A kind of task, and what it needs.
#[derive(Debug, Clone, Default)]
pub(crate) struct Intent {
    pub name: String,
    pub keywords: Vec<String>,
    pub memories: Vec<String>,
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub(crate) struct State {
    pub name: Option<String>,
    /// The rest of `projectInfo`, such as engine versions.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    info: Value,
    pub health: String,
    pub issues: Vec<Value>,
    pub health_warnings: Vec<Value>,
    /// In the shape that the project's file gives them.
    systems: Value,
    pub current_task: Option<String>,
    pub recommended_memories: Vec<String>,
    /// In the shape that the project's file gives them.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub constraints: Value,
    #[schemars(with = "Option<String>")]
    updated_at: Option<DateTime<Utc>>,
    #[serde(skip)]
    pub intents: Vec<Intent>,
    #[serde(skip)]
    unread_time: Option<String>,
}

impl State {
    pub fn load(view: &View) -> Option<Arc<Self>> {
        view.has(Source::State, PATH).then(|| view.load(PATH, |text| Self::parse(&text))).flatten()
    }

    fn parse(text: &str) -> Result<Self, String> {
        let json = parse_object(text)?;
        let either = |one: &str, other: &str| if json[one].is_null() { &json[other] } else { &json[one] };
        let (health, systems) = (either("health", "health_status"), either("systems", "active_systems"));
        let expected = ["projectInfo", "project_name", "taskContext", "task_context_map", "critical_constraints"];
        if health.is_null() && systems.is_null() && expected.iter().all(|key| json[key].is_null()) {
            return Err("it has none of the fields of a Project Brain state".to_owned());
        }
        let times = [&json["generated_at"], &health["lastCheck"], &health["last_validation"]];
        let intents = members(&json["task_context_map"]).map(|(name, intent)| Intent {
            name: name.clone(),
            keywords: strings(intent, &["keywords"]),
            memories: strings(intent, &["load_order"]),
            warnings: strings(intent, &["proactive_warnings"]),
        });
        let status = string(health, &["status", "overall"]).or_else(|| health.as_str().map(str::to_owned));
        Ok(Self {
            name: string(&json["projectInfo"], &["name"]).or_else(|| string(&json, &["project_name"])),
            info: json["projectInfo"].clone(),
            health: status.unwrap_or_else(|| "unknown".to_owned()),
            issues: elements(&health["issues"]).cloned().collect(),
            health_warnings: elements(&health["warnings"]).cloned().collect(),
            systems: systems.clone(),
            current_task: string(&json["taskContext"], &["currentTask"]),
            recommended_memories: strings(&json["taskContext"], &["recommendedMemories"]),
            constraints: json["critical_constraints"].clone(),
            updated_at: times.iter().filter_map(|time| parse_time(time)).max(),
            intents: intents.collect(),
            unread_time: times
                .iter()
                .find(|time| !time.is_null() && parse_time(time).is_none())
                .map(ToString::to_string),
        })
    }

    /// By its own time stamp, or else by the file's. Warns when that is too long ago to trust.
    pub fn age_seconds(&self, view: &View) -> Option<i64> {
        if let Some(time) = self.unread_time.as_ref().filter(|_| self.updated_at.is_none()) {
            let time = shorten(time, 60);
            view.warn(format!("{PATH}: {time} is not a time such as 2026-01-31T09:00:00Z, so its age is the file's"));
        }
        let modified = || Some(view.folder.absolute(PATH).metadata().ok()?.modified().ok()?.into());
        let age = (Utc::now() - self.updated_at.or_else(modified)?).num_seconds().max(0);
        if age > STALE_AFTER_SECONDS {
            let age = match age / 3600 {
                1 => "over an hour".to_owned(),
                hours @ ..48 => format!("{hours} hours"),
                hours => format!("{} days", hours / 24),
            };
            view.warn(format!("the project state is {age} old, so it may be stale"));
        }
        Some(age)
    }
}

/// ISO 8601, or Unix time in seconds or milliseconds. A time without a zone was written on this machine, so it is local.
fn parse_time(time: &Value) -> Option<DateTime<Utc>> {
    if let Some(number) = time.as_f64() {
        return DateTime::from_timestamp((if number > 1e11 { number / 1000.0 } else { number }) as i64, 0);
    }
    let text = time.as_str()?.trim();
    if let Ok(time) = text.parse() {
        return Some(time);
    }
    let time =
        text.replacen(' ', "T", 1).parse::<NaiveDateTime>().or_else(|_| text.parse::<NaiveDate>().map(Into::into));
    Some(time.ok()?.and_local_timezone(Local).earliest()?.into())
}
