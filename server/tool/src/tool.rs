//! A tool, and what it is given when it is called.

use pincite_core::{Code, Error, Result};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::arguments::{self, Argument};
use crate::flat;

const MAX_UNKNOWN_NAMED: usize = 5;

/// A group of tools that `--tools` switches on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum ToolSet {
    Search,
    // Apart from `Search`, so that a server of that set alone takes no text from its callers.
    Put,
    Notes,
    Project,
}

impl ToolSet {
    pub fn name(self) -> &'static str {
        match self {
            Self::Search => "search",
            Self::Put => "put",
            Self::Notes => "notes",
            Self::Project => "project",
        }
    }
}

/// What a tool does to the world.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Reads,
    /// It adds something new each time.
    Adds,
    /// It replaces or removes something, and repeating it changes nothing more.
    Changes,
}

pub struct Tool {
    pub name: &'static str,
    /// When to use it, in a few lines.
    pub description: String,
    pub set: ToolSet,
    pub effect: Effect,
    pub(crate) arguments: Vec<Argument>,
    /// The schema of its reply, which may refer to the generator's definitions.
    pub reply: fn(&mut SchemaGenerator) -> Schema,
    run: Run,
}

type Run = Box<dyn Fn(&Caller, Value) -> Result<Value> + Send + Sync>;

/// Who is calling, as far as the transport knows.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Caller {
    /// The agent that a flag or a token binds the caller to. With none, the caller may name itself.
    pub agent: Option<String>,
    pub team: Option<String>,
    pub may_write: bool,
    /// The roots that hold other checkouts of its project.
    #[serde(skip)]
    pub unseen_roots: Vec<String>,
}

impl Tool {
    /// `run` holds whatever state it needs, and may block. The doc comment of `Arguments` describes the tool.
    pub fn new<Arguments: DeserializeOwned + JsonSchema, Reply: Serialize + JsonSchema>(
        name: &'static str,
        set: ToolSet,
        effect: Effect,
        run: impl Fn(&Caller, &Arguments) -> Result<Reply> + Send + Sync + 'static,
    ) -> Self {
        let run = Box::new(move |caller: &Caller, arguments| {
            let arguments = serde_json::from_value(arguments)
                .map_err(|error| Error::invalid(format!("the arguments of `{name}` cannot be read: {error}")))?;
            serde_json::to_value(run(caller, &arguments)?)
                .map_err(|error| Error::store(format!("the reply of `{name}` is not JSON: {error}")).caused_by(error))
        });
        let (description, arguments) = arguments::describe::<Arguments>();
        Self { name, description, set, effect, arguments, reply: SchemaGenerator::subschema_for::<Reply>, run }
    }

    /// Runs it, and gives the `data` object.
    pub fn call(&self, given: Value, caller: &Caller) -> Result<Value> {
        let (known, unknown) = match given {
            Value::Object(given) => arguments::recognize(&self.arguments, given),
            Value::Null => Default::default(),
            _ => return Err(Error::invalid("the arguments must be a JSON object")),
        };
        // A misspelt `visibility` or `dry_run` would write what its caller never meant.
        let is_refused = self.effect != Effect::Reads && !unknown.is_empty();
        let outcome = if is_refused { "so nothing was written" } else { "and was ignored" };
        let remark = |name: &String| arguments::unknown(&self.arguments, name, outcome);
        let warnings: Vec<String> = unknown.iter().take(MAX_UNKNOWN_NAMED).map(remark).collect();
        if is_refused {
            return Err(Error::invalid(warnings.join(" ")));
        }
        match arguments::forgive(&self.arguments, &known).and_then(|arguments| (self.run)(caller, arguments)) {
            Ok(Value::Object(mut reply)) if !warnings.is_empty() => {
                let own = reply.get("warnings").and_then(Value::as_array).into_iter().flatten().cloned();
                let all = warnings.into_iter().map(Value::from).chain(own).collect();
                reply.insert("warnings".into(), all);
                Ok(reply.into())
            }
            Err(error) if error.code() == Code::InvalidInput && !warnings.is_empty() => {
                Err(Error::invalid(format!("{error}. {}", warnings.join(" "))))
            }
            outcome => outcome,
        }
    }

    /// The brief schema is for models. The other has each argument's whole description.
    pub fn input_schema(&self, is_brief: bool) -> Value {
        let properties: Map<_, _> = self.arguments.iter().map(|it| (it.name.clone(), it.schema(is_brief))).collect();
        let mut schema = json!({"type": "object", "properties": properties});
        let required: Vec<&str> = self.arguments.iter().filter(|it| it.is_required()).map(|it| &*it.name).collect();
        if !required.is_empty() {
            schema["required"] = required.into();
        }
        schema
    }

    /// The schema of its reply, as flat as that of its input.
    pub fn output_schema(&self) -> Value {
        let mut schema = flat::schema(self.reply);
        // Any reply may warn of an argument.
        schema["properties"]["warnings"] = json!({"type": "array", "items": {"type": "string"}});
        schema
    }
}
