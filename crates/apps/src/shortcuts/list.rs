//! `shortcuts_list`.

use homeport_core::{Error, Result};
use homeport_gate::paging::{self, Cursor, Page};
use homeport_gate::results::Json;
use homeport_gate::{App, AppId, Behaviour, Call, Scope, Tool, Trust};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::Shortcuts;

pub struct ShortcutsList;

#[derive(Deserialize, JsonSchema)]
pub struct ListArgs {
    /// Only this folder's; `none` for those in no folder.
    folder: Option<String>,
    /// List the folders instead.
    #[serde(default)]
    folders: bool,
    cursor: Option<Cursor>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct Listed {
    ok: bool,
    /// Each is `Name (identifier)`.
    shortcuts: Option<Vec<Json<String>>>,
    folders: Option<Vec<Json<String>>>,
    #[serde(flatten)]
    page: Page,
}

impl Tool for ShortcutsList {
    const NAME: &'static str = "shortcuts_list";
    const DESCRIPTION: &'static str = "List the shortcuts on this Mac, or their folders.";
    const APP: Option<AppId> = Some(Shortcuts::ID);
    const SCOPE: Scope = Scope::Read;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::READS;
    type Args = ListArgs;
    type Output = Listed;

    fn run(call: &Call<'_>, args: ListArgs) -> Result<Listed> {
        let view = call.view::<Shortcuts>()?;
        call.let_others_pass();
        let lines = match (args.folders, args.folder.as_deref().filter(|folder| !folder.is_empty())) {
            (true, Some(_)) => return Err(Error::invalid("Pass `folder` or `folders`, not both.")),
            (true, None) => view.folders()?,
            (false, folder) => view.shortcuts(folder)?,
        };
        let (rows, page) = paging::page(&lines, usize::MAX, args.cursor, |line| line.clone().into());
        let (shortcuts, folders) = if args.folders { (None, Some(rows)) } else { (Some(rows), None) };
        Ok(Listed { ok: true, shortcuts, folders, page })
    }
}
