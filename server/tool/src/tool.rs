//! A tool, and what it is given when it is called.

use pincite_core::{Code, Error, Result};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::args::Args;
use crate::flat;
use crate::param::Param;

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
    pub params: Vec<Param>,
    /// The schema of its reply, which may refer to the generator's definitions.
    pub reply: fn(&mut SchemaGenerator) -> Schema,
    run: Run,
}

type Run = Box<dyn Fn(&Call) -> Result<Value> + Send + Sync>;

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

/// One call of a tool.
pub struct Call<'a> {
    pub caller: &'a Caller,
    pub args: Args,
}

impl Tool {
    /// `run` holds whatever state it needs, and may block.
    pub fn new<Reply: Serialize + JsonSchema>(
        name: &'static str,
        set: ToolSet,
        effect: Effect,
        description: impl Into<String>,
        params: Vec<Param>,
        run: impl Fn(&Call) -> Result<Reply> + Send + Sync + 'static,
    ) -> Self {
        let run = Box::new(move |call: &Call| {
            serde_json::to_value(run(call)?)
                .map_err(|error| Error::store(format!("the reply of `{name}` is not JSON: {error}")).caused_by(error))
        });
        Self {
            name,
            description: description.into(),
            set,
            effect,
            params,
            reply: SchemaGenerator::subschema_for::<Reply>,
            run,
        }
    }

    /// Runs it, and gives the `data` object.
    pub fn call(&self, arguments: Value, caller: &Caller) -> Result<Value> {
        let call = Call { caller, args: Args::new(arguments, &self.params)? };
        let warnings = &call.args.warnings;
        match (self.run)(&call) {
            Ok(Value::Object(mut reply)) if !warnings.is_empty() => {
                let own = reply.get("warnings").and_then(Value::as_array).into_iter().flatten().cloned();
                let all = warnings.iter().map(|warning| warning.as_str().into()).chain(own).collect();
                reply.insert("warnings".into(), all);
                Ok(reply.into())
            }
            Err(error) if error.code() == Code::InvalidInput && !warnings.is_empty() => {
                Err(Error::invalid(format!("{error}. {}", warnings.join(" "))))
            }
            outcome => outcome,
        }
    }

    /// A flat JSON Schema: clients drop a tool over references, unions and nullable types.
    pub fn input_schema(&self, of_param: fn(&Param) -> Value) -> Value {
        let properties: Map<_, _> = self.params.iter().map(|param| (param.name.to_owned(), of_param(param))).collect();
        let mut schema = json!({"type": "object", "properties": properties});
        let required: Vec<&str> =
            self.params.iter().filter(|param| param.is_required).map(|param| param.name).collect();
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
