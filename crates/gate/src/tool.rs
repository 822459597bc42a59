//! How a tool is declared. Listing, schema, validation, authorisation, fencing and the reference page all derive
//! from this one declaration.

use std::sync::{Arc, OnceLock};

use homeport_core::Result;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::app::AppId;
use crate::call::Call;
use crate::results::to_json;
use crate::schema::{self, AppSchemas};
use crate::{arguments, listing};

pub trait Tool: 'static {
    const NAME: &'static str;
    const DESCRIPTION: &'static str;
    /// `None` for a tool that spans apps.
    const APP: Option<AppId>;
    const SCOPE: Scope;
    const TRUST: Trust;
    const BEHAVIOUR: Behaviour;
    /// While this holds, a caller without `read` gets only the result's ids and counts.
    const SHOWS_STORED_CONTENT: bool = true;
    /// Whether it answers a local caller while the policy is malformed, so that they can learn why.
    const IS_DIAGNOSTIC: bool = false;

    /// Field docs become descriptions, `#[serde(default = …)]` defaults, and `#[schemars(range(…))]` and
    /// `length(…)` limits. The gate enforces the schema at every depth, unknown keys included, and takes care of
    /// `idempotencyKey`. Leave enum variants undocumented, or the schema stops being flat.
    type Args: DeserializeOwned + JsonSchema + 'static;

    /// A struct, or an untagged enum of them. Field docs go into the reference. The gate adds `changeId`, `warnings`
    /// and `undoCannotRestore`.
    type Output: Serialize + JsonSchema + 'static;

    /// For a `read` tool that also has actions which write.
    fn scope(_: &Self::Args) -> Scope {
        Self::SCOPE
    }

    fn run(call: &Call<'_>, args: Self::Args) -> Result<Self::Output>;
}

/// None implies another.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    Read,
    Write,
    Message,
}

impl Scope {
    pub const ALL: [Scope; 3] = [Scope::Read, Scope::Write, Scope::Message];

    pub fn name(self) -> &'static str {
        match self {
            Scope::Read => "read",
            Scope::Write => "write",
            Scope::Message => "message",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trust {
    /// Its results hold only Homeport's own words and the caller's.
    Trusted,
    Untrusted,
}

/// The MCP annotations.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Behaviour {
    pub read_only: bool,
    pub destructive: bool,
    pub idempotent: bool,
    pub open_world: bool,
}

impl Behaviour {
    pub const READS: Self = Self { read_only: true, destructive: false, idempotent: true, open_world: false };
    pub const ADDS: Self =
        Self { read_only: false, destructive: false, idempotent: false, open_world: false };
    /// Overwrites or removes something.
    pub const CHANGES: Self = Self { destructive: true, ..Self::ADDS };

    /// Repeating the call changes nothing more.
    pub const fn idempotent(self) -> Self {
        Self { idempotent: true, ..self }
    }

    /// Reaches other people or the internet.
    pub const fn open_world(self) -> Self {
        Self { open_world: true, ..self }
    }
}

/// A row of the tool table.
#[derive(Clone, Copy)]
pub struct Entry(fn(Arc<[AppSchemas]>) -> Declared);

impl Entry {
    pub const fn of<T: Tool>() -> Entry {
        Entry(|apps| Declared {
            name: T::NAME,
            description: T::DESCRIPTION,
            app: T::APP,
            scope: T::SCOPE,
            trust: T::TRUST,
            behaviour: T::BEHAVIOUR,
            shows_stored_content: T::SHOWS_STORED_CONTENT,
            is_diagnostic: T::IS_DIAGNOSTIC,
            apps,
            derive_schema: schema::of_arguments::<T::Args>,
            derive_result_schema: schema::of_result::<T::Output>,
            schema: OnceLock::new(),
            bind: |checked| {
                let args: T::Args = arguments::into_type(checked)?;
                Ok(Bound {
                    scope: T::scope(&args),
                    run: Box::new(move |call| T::run(call, args).map(|output| to_json(&output))),
                })
            },
        })
    }

    pub(crate) fn declare(self, apps: Arc<[AppSchemas]>) -> Declared {
        (self.0)(apps)
    }
}

/// A tool with its types erased.
pub struct Declared {
    pub name: &'static str,
    pub description: &'static str,
    pub app: Option<AppId>,
    pub scope: Scope,
    pub trust: Trust,
    pub behaviour: Behaviour,
    pub(crate) shows_stored_content: bool,
    pub(crate) is_diagnostic: bool,
    apps: Arc<[AppSchemas]>,
    derive_schema: fn() -> Map<String, Value>,
    derive_result_schema: fn() -> Map<String, Value>,
    schema: OnceLock<Arc<Map<String, Value>>>,
    pub(crate) bind: fn(Value) -> Result<Bound>,
}

impl Declared {
    pub fn schema(&self) -> &Arc<Map<String, Value>> {
        self.schema.get_or_init(|| {
            let mut schema = (self.derive_schema)();
            schema::add_apps(&mut schema, &self.apps);
            if !self.behaviour.read_only {
                schema::declare_idempotency_key(&mut schema);
            }
            Arc::new(schema)
        })
    }

    /// The shorter form that a model is shown.
    pub fn listed_schema(&self) -> Map<String, Value> {
        listing::of(self.schema())
    }

    /// Without the keys that the gate adds.
    pub fn result_schema(&self) -> Map<String, Value> {
        let mut schema = (self.derive_result_schema)();
        schema::add_apps(&mut schema, &self.apps);
        schema
    }

    /// The scopes with which at least one of its actions can be called.
    pub fn scopes(&self) -> Vec<Scope> {
        let also_writes = self.scope == Scope::Read && !self.behaviour.read_only;
        [Some(self.scope), also_writes.then_some(Scope::Write)].into_iter().flatten().collect()
    }
}

/// A tool with checked arguments, ready to run.
pub(crate) struct Bound {
    pub scope: Scope,
    pub run: Run,
}

type Run = Box<dyn FnOnce(&Call<'_>) -> Result<Value>>;
