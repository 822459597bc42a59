//! The shortcuts' source, and what a caller may do with it. The policy hides none, but says which may run.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use homeport_core::Result;
use homeport_core::journal::Restore;
use homeport_core::shortcuts::{Build, Order, Published, Run, ShortcutSource};
use homeport_core::source::{Configured, available};
use homeport_core::text::{first_chars, same_text};
use homeport_gate::hiding::{Places, Restrictions};
use homeport_gate::search::{Hits, Person, Search};
use homeport_gate::{Access, App, AppId, Call, Capability, Entry, Nothing, PolicyKey, Subject, View, quoted};

pub const ALLOWED_SHORTCUTS: &str = "allowedShortcuts";

pub struct Shortcuts {
    source: Configured<dyn ShortcutSource>,
}

impl Shortcuts {
    pub fn new(source: Configured<dyn ShortcutSource>) -> Self {
        Self { source }
    }
}

impl App for Shortcuts {
    const ID: AppId = AppId("shortcuts");
    const TOOLS: &[Entry] = super::TOOLS;
    const POLICY_KEYS: &[PolicyKey] = &[PolicyKey::Texts(ALLOWED_SHORTCUTS)];
    const IN_SEARCH: bool = false;
    const IN_OVERVIEW: bool = false;
    type View<'a> = ShortcutsView<'a>;

    fn view<'a>(&'a self, call: &'a Call<'a>, _: Restrictions) -> Result<ShortcutsView<'a>> {
        Ok(ShortcutsView { call, source: available(&self.source)? })
    }

    fn places(&self) -> Result<Arc<Places>> {
        Ok(Arc::default())
    }

    fn capabilities(&self) -> Vec<Capability<'_>> {
        vec![Capability { name: "shortcuts", source: available(&self.source).map(|source| source as _) }]
    }

    fn restorer(&self) -> Option<Result<&dyn Restore>> {
        None
    }

    fn unreadable(&self) -> Result<Vec<String>> {
        Ok(Vec::new())
    }
}

pub struct ShortcutsView<'a> {
    call: &'a Call<'a>,
    source: &'a dyn ShortcutSource,
}

impl ShortcutsView<'_> {
    /// Lines of `Name (identifier)`.
    pub fn shortcuts(&self, folder: Option<&str>) -> Result<Vec<String>> {
        self.source.shortcuts(folder)
    }

    pub fn folders(&self) -> Result<Vec<String>> {
        self.source.folders()
    }

    pub fn build(&self, order: &Order<'_>) -> Result<Build> {
        self.call.act_once(|| self.source.build(order, &self.call.cancellation()))
    }

    pub fn fetch(&self, link: &str, save: bool) -> Result<Published> {
        let fetch = || self.source.fetch(link, save);
        if save { self.call.act_once(fetch) } else { fetch() }
    }

    /// Records the link in a build's manifest, and returns the manifest's path.
    pub fn attach(&self, stem: &str, published: &Published) -> Result<PathBuf> {
        self.call.act_once(|| self.source.attach(stem, published))
    }

    /// Asks the owner first, unless the policy allows it.
    pub fn run(&self, name: &str, input: Option<&str>, deadline: Duration) -> Result<Run> {
        // The owner knows a shortcut by its name, both in the policy and when asked.
        let listed = if is_identifier(name) { self.source.shortcuts(None)? } else { Vec::new() };
        let ending = format!(" ({})", name.to_ascii_uppercase());
        let title = listed.iter().find_map(|line| line.strip_suffix(&ending)).unwrap_or(name);
        let allowed = self.call.rights()?.policy.texts(ALLOWED_SHORTCUTS);
        if !allowed.iter().any(|allowed| ["*", title, name].iter().any(|it| same_text(allowed, it))) {
            let input = input.map(|input| {
                format!(
                    " Its input, {} characters, begins {:?}.",
                    input.chars().count(),
                    first_chars(input, 500)
                )
            });
            self.call.ask_owner(
                &format!("Allow Homeport to run the shortcut {title:?}?{}", input.unwrap_or_default()),
                &format!("The owner can allow this shortcut with `homeport shortcut add {}`.", quoted(title)),
            )?;
        }
        self.call.act_once(|| self.source.run(name, input, deadline, &self.call.cancellation()))
    }
}

impl<'a> View<'a> for ShortcutsView<'a> {
    type Details = Nothing;
    type Overview = Nothing;

    fn search(self, _: &'a Search<'a>) -> Result<Hits<'a, Nothing>> {
        Ok(Vec::new())
    }

    fn overview(self, _: &Person, _: usize) -> Result<Nothing> {
        Ok(Nothing {})
    }

    /// The journal holds nothing of this app.
    fn access(&self, _: &Subject) -> Access {
        Access::Hidden
    }

    fn check_undo(&self, _: &Subject) -> Result<()> {
        Ok(())
    }
}

fn is_identifier(name: &str) -> bool {
    name.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && name.chars().all(|c| c == '-' || c.is_ascii_hexdigit())
}
