//! A reply's JSON Schema in the subset that every MCP client takes.
//!
//! Clients drop a tool, or the whole server, over much of what schemars writes: references, `true` as a schema, a list
//! of types, `format: uint`, a union at the root. They also check each reply against the schema. So the flat schema may
//! admit more than the type does, and never less. Its only union is an `anyOf` of different JSON types.

use schemars::generate::SchemaSettings;
use schemars::{Schema, SchemaGenerator};
use serde_json::{Map, Value, json};

pub(crate) fn schema(reply: fn(&mut SchemaGenerator) -> Schema) -> Value {
    // With subschemas inlined, only a type that holds itself is left as a reference.
    let settings = SchemaSettings::draft2020_12().for_serialize().with(|settings| settings.inline_subschemas = true);
    let object = match Shape::read(reply(&mut settings.into_generator()).as_value()) {
        Shape::OneOf(kinds) => kinds.into_iter().find(|kind| matches!(kind, Kind::Object(_))),
        Shape::Any => None,
    };
    object.unwrap_or_else(|| Kind::Object(Object::default())).write()
}

#[derive(Clone)]
enum Shape {
    Any,
    /// At most one of each JSON type.
    OneOf(Vec<Kind>),
}

#[derive(Clone)]
enum Kind {
    /// A type without parts, by its name.
    Scalar(String),
    /// One of these strings.
    Words(Vec<Value>),
    List(Shape),
    Object(Object),
}

#[derive(Clone, Default)]
struct Object {
    fields: Vec<Field>,
    /// The values under other keys, if it has any.
    others: Option<Shape>,
}

#[derive(Clone)]
struct Field {
    name: String,
    shape: Shape,
    is_required: bool,
}

fn elements(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// What admits all of these, unless there are none.
fn any_of<'a>(schemas: impl IntoIterator<Item = &'a Value>) -> Option<Shape> {
    schemas.into_iter().filter(|schema| **schema != false).map(Shape::read).reduce(Shape::or)
}

impl Shape {
    /// A reference has no `type`, so it is read as anything, and that cuts off a recursion.
    fn read(schema: &Value) -> Self {
        let names = schema["type"].as_str().into_iter().chain(elements(&schema["type"]).filter_map(Value::as_str));
        let own = names.map(|name| Self::OneOf(vec![Kind::read(name, schema)])).reduce(Self::or).unwrap_or(Self::Any);
        let alternative = |schema: &Value| match schema.as_object() {
            // This stands for the `None` of a flattened enum.
            Some(keywords) if keywords.is_empty() => Self::OneOf(vec![Kind::Object(Object::default())]),
            _ => Self::read(schema),
        };
        let unions = ["oneOf", "anyOf"].map(|key| elements(&schema[key]).map(alternative).reduce(Self::or));
        unions.into_iter().flatten().chain(elements(&schema["allOf"]).map(Self::read)).fold(own, Self::and)
    }

    fn or(self, other: Self) -> Self {
        let (Self::OneOf(mut kinds), Self::OneOf(others)) = (self, other) else { return Self::Any };
        for kind in others {
            match kinds.iter().position(|own| own.name() == kind.name()) {
                Some(at) => kinds[at] = kinds[at].clone().or(kind),
                None => kinds.push(kind),
            }
        }
        Self::OneOf(kinds)
    }

    /// Two parts of one object, as `#[serde(flatten)]` joins them.
    fn and(self, other: Self) -> Self {
        let Self::OneOf(mut kinds) = self else { return other };
        let part = match other {
            Self::OneOf(others) => {
                others.into_iter().find_map(|kind| if let Kind::Object(object) = kind { Some(object) } else { None })
            }
            Self::Any => Some(Object { fields: Vec::new(), others: Some(Self::Any) }),
        };
        for kind in &mut kinds {
            if let (Kind::Object(object), Some(part)) = (kind, &part) {
                object.add(part.clone());
            }
        }
        Self::OneOf(kinds)
    }

    fn write(&self) -> Value {
        match self {
            Self::Any => json!({}),
            Self::OneOf(kinds) if kinds.len() == 1 => kinds[0].write(),
            Self::OneOf(kinds) => json!({"anyOf": kinds.iter().map(Kind::write).collect::<Vec<_>>()}),
        }
    }
}

impl Kind {
    fn read(name: &str, schema: &Value) -> Self {
        let words = elements(&schema["enum"]).chain([&schema["const"]]).filter(|word| word.is_string());
        let words: Vec<Value> = words.cloned().collect();
        match name {
            "string" if !words.is_empty() => Self::Words(words),
            "array" => {
                Self::List(any_of(elements(&schema["prefixItems"]).chain(schema.get("items"))).unwrap_or(Shape::Any))
            }
            "object" => Self::Object(Object::read(schema)),
            _ => Self::Scalar(name.to_owned()),
        }
    }

    fn name(&self) -> &str {
        match self {
            Self::Scalar(name) => name,
            Self::Words(_) => "string",
            Self::List(_) => "array",
            Self::Object(_) => "object",
        }
    }

    /// Both are of one JSON type.
    fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::Words(mut words), Self::Words(mut others)) => {
                others.retain(|word| !words.contains(word));
                words.append(&mut others);
                Self::Words(words)
            }
            (Self::List(items), Self::List(others)) => Self::List(items.or(others)),
            (Self::Object(object), Self::Object(other)) => Self::Object(object.or(&other)),
            (kind, _) => Self::Scalar(kind.name().to_owned()),
        }
    }

    fn write(&self) -> Value {
        let mut schema = json!({"type": self.name()});
        match self {
            Self::Scalar(_) => {}
            Self::Words(words) => schema["enum"] = words.clone().into(),
            Self::List(items) => schema["items"] = items.write(),
            Self::Object(Object { fields, others }) => {
                for Field { name, shape, .. } in fields {
                    schema["properties"][name] = shape.write();
                }
                let required: Vec<&str> =
                    fields.iter().filter(|field| field.is_required).map(|field| &*field.name).collect();
                if !required.is_empty() {
                    schema["required"] = required.into();
                }
                if let Some(others) = others {
                    schema["additionalProperties"] = others.write();
                }
            }
        }
        schema
    }
}

impl Object {
    fn read(schema: &Value) -> Self {
        let members = |key: &'static str| schema[key].as_object().into_iter().flat_map(Map::iter);
        let field = |(name, own): (&String, &Value)| Field {
            name: name.clone(),
            shape: Shape::read(own),
            is_required: elements(&schema["required"]).any(|required| required == name),
        };
        let others = ["additionalProperties", "unevaluatedProperties"].into_iter().filter_map(|key| schema.get(key));
        let others = any_of(others.chain(members("patternProperties").map(|(_, values)| values)));
        Self { fields: members("properties").map(field).collect(), others }
    }

    /// Takes the fields of a part that it always has.
    fn add(&mut self, part: Self) {
        for field in part.fields {
            match self.fields.iter().position(|own| own.name == field.name) {
                Some(at) => self.fields[at].shape = self.fields[at].shape.clone().or(field.shape),
                None => self.fields.push(field),
            }
        }
        self.others = self.others.take().into_iter().chain(part.others).reduce(Shape::or);
    }

    /// One object with the fields of both. A field is required if both require it.
    fn or(&self, other: &Self) -> Self {
        let mut either = self.widened_for(other);
        either.add(other.widened_for(self));
        either
    }

    fn widened_for(&self, other: &Self) -> Self {
        let mut widened = self.clone();
        for field in &mut widened.fields {
            let twin = other.fields.iter().find(|twin| twin.name == field.name);
            field.is_required &= twin.is_some_and(|twin| twin.is_required);
            if let (None, Some(others)) = (twin, &other.others) {
                field.shape = field.shape.clone().or(others.clone());
            }
        }
        widened
    }
}

#[cfg(test)]
#[allow(dead_code, reason = "only the types' schemas are used")]
mod tests {
    use std::collections::BTreeMap;

    use schemars::JsonSchema;
    use serde::Serialize;

    use super::*;

    fn flat<Reply: JsonSchema>() -> Value {
        schema(SchemaGenerator::subschema_for::<Reply>)
    }

    #[derive(Serialize, JsonSchema)]
    enum Colour {
        /// A documented variant becomes a schema of its own.
        Red,
        Green,
    }

    #[test]
    fn what_clients_trip_over_is_written_another_way() {
        /// No description is kept.
        #[derive(Serialize, JsonSchema)]
        struct Reply {
            count: usize,
            colour: Option<Colour>,
            anything: Value,
            pair: (u8, String),
            by_name: BTreeMap<String, f32>,
            #[serde(skip_serializing_if = "Vec::is_empty")]
            children: Vec<Reply>,
        }
        let expected = json!({
            "type": "object",
            "properties": {
                "count": {"type": "integer"},
                "colour": {"anyOf": [{"type": "string", "enum": ["Green", "Red"]}, {"type": "null"}]},
                "anything": {},
                "pair": {"type": "array", "items": {"anyOf": [{"type": "integer"}, {"type": "string"}]}},
                "by_name": {"type": "object", "additionalProperties": {"type": "number"}},
                "children": {"type": "array", "items": {}},
            },
            "required": ["count", "colour", "anything", "pair", "by_name"],
        });
        assert_eq!(flat::<Reply>(), expected);
    }

    #[test]
    fn a_union_of_objects_is_one_object_that_admits_each() {
        #[derive(Serialize, JsonSchema)]
        #[serde(untagged)]
        enum Body {
            List { total: usize, found: Vec<String> },
            One { total: usize, found: bool, id: String },
        }
        #[derive(Serialize, JsonSchema)]
        struct Reply<Part> {
            name: String,
            #[serde(flatten)]
            body: Part,
        }
        let found = json!({"anyOf": [{"type": "array", "items": {"type": "string"}}, {"type": "boolean"}]});
        let properties =
            json!({"name": {"type": "string"}, "total": {"type": "integer"}, "found": found, "id": {"type": "string"}});
        let object = |required: &[&str]| json!({"type": "object", "properties": properties, "required": required});
        assert_eq!(flat::<Reply<Body>>(), object(&["name", "total", "found"]));
        assert_eq!(flat::<Reply<Option<Body>>>(), object(&["name"]));
        assert_eq!(flat::<Body>()["required"], json!(["total", "found"]));
        assert_eq!(flat::<Value>(), json!({"type": "object"}));
    }

    #[test]
    fn a_field_admits_the_values_of_a_map_that_may_stand_in_its_objects_place() {
        #[derive(Serialize, JsonSchema)]
        #[serde(untagged)]
        enum Reply {
            Named { id: String },
            Counts(BTreeMap<String, usize>),
        }
        assert_eq!(flat::<Reply>()["properties"]["id"], json!({"anyOf": [{"type": "string"}, {"type": "integer"}]}));
    }
}
