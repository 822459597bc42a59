//! How a tool is declared. Listing, schema, validation, authorisation, fencing and the reference page all derive
//! from this one declaration.

use std::sync::{Arc, OnceLock};

use homeport_core::Result;
use homeport_core::source::App;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::call::Call;
use crate::gate::{arguments, schema};

pub(crate) trait Tool: 'static {
    const NAME: &'static str;
    const DESCRIPTION: &'static str;
    /// `None` for a tool that spans apps.
    const APP: Option<App>;
    const SCOPE: Scope;
    const TRUST: Trust;
    const BEHAVIOUR: Behaviour;

    /// Field docs become descriptions, `#[serde(default = …)]` defaults, and `#[schemars(range(…))]` and
    /// `length(…)` limits. The gate enforces the schema at every depth, unknown keys included, and takes care of
    /// `idempotencyKey`. Leave enum variants undocumented, or the schema stops being flat.
    type Args: DeserializeOwned + JsonSchema + 'static;

    /// For a `read` tool that also has actions which write.
    fn scope(_: &Self::Args) -> Scope {
        Self::SCOPE
    }

    /// Returns a JSON object. The gate adds `changeId`, `warnings` and `undoCannotRestore`.
    fn run(call: &Call<'_>, args: Self::Args) -> Result<Value>;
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
pub(crate) struct Entry(fn() -> Declared);

impl Entry {
    pub const fn of<T: Tool>() -> Entry {
        Entry(|| Declared {
            name: T::NAME,
            description: T::DESCRIPTION,
            app: T::APP,
            scope: T::SCOPE,
            trust: T::TRUST,
            behaviour: T::BEHAVIOUR,
            derive_schema: schema::of::<T::Args>,
            schema: OnceLock::new(),
            bind: |checked| {
                let args: T::Args = arguments::into_type(checked)?;
                Ok(Bound { scope: T::scope(&args), run: Box::new(move |call| T::run(call, args)) })
            },
        })
    }

    pub fn declare(self) -> Declared {
        (self.0)()
    }
}

/// A tool with its argument type erased.
pub struct Declared {
    pub name: &'static str,
    pub description: &'static str,
    pub app: Option<App>,
    pub scope: Scope,
    pub trust: Trust,
    pub behaviour: Behaviour,
    derive_schema: fn() -> Map<String, Value>,
    schema: OnceLock<Arc<Map<String, Value>>>,
    pub(crate) bind: fn(Value) -> Result<Bound>,
}

impl Declared {
    pub fn schema(&self) -> &Arc<Map<String, Value>> {
        self.schema.get_or_init(|| {
            let mut schema = (self.derive_schema)();
            if !self.behaviour.read_only {
                schema::declare_idempotency_key(&mut schema);
            }
            Arc::new(schema)
        })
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
