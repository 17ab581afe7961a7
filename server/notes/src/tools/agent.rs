//! The agent that a call acts as.

use std::sync::Arc;

use pincite_shared::Result;
use pincite_shared::access::Viewer;
use pincite_tool::{Caller, Effect, Tool, ToolSet};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

// A doc comment here would replace each tool's description.
#[derive(Deserialize, JsonSchema)]
pub struct AsAgent<Arguments> {
    #[serde(flatten)]
    pub arguments: Arguments,
    /// Your agent name. Leave it out if the server already knows you.
    #[schemars(extend("aliases" = ["requesting_agent_name"]))]
    requesting_agent: Option<String>,
}

impl<Arguments> AsAgent<Arguments> {
    pub fn viewer(&self, caller: &Caller) -> Result<Viewer> {
        let mut viewer =
            Viewer::new(caller.agent.as_deref(), caller.team.as_deref(), self.requesting_agent.as_deref())?;
        viewer.unseen_roots.clone_from(&caller.unseen_roots);
        Ok(viewer)
    }
}

/// A tool that also takes `requesting_agent`.
pub fn tool_as_agent<
    State: Send + Sync + 'static,
    Arguments: DeserializeOwned + JsonSchema,
    Reply: Serialize + JsonSchema,
>(
    state: &Arc<State>,
    name: &'static str,
    set: ToolSet,
    effect: Effect,
    run: impl Fn(&State, &Viewer, &Arguments) -> Result<Reply> + Send + Sync + 'static,
) -> Tool {
    let state = state.clone();
    Tool::new(name, set, effect, move |caller, call: &AsAgent<_>| run(&state, &call.viewer(caller)?, &call.arguments))
}
