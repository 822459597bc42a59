//! What Homeport did to which reminder, and where the owner overruled it.

use std::collections::{BTreeMap, HashMap, HashSet};

use homeport_core::Result;
use homeport_core::collection::Collection;
use homeport_core::reminders::Reminder;
use homeport_core::time::Moment;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::reminders::view::HiddenReminders;

/// The priority that marks a held reminder.
pub const MARK: u8 = 9;

/// The content of `organizer-state.json`. Keys that it does not know are kept.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Ledger {
    /// By reminder id.
    pub claims: BTreeMap<String, Claim>,
    /// Oldest first.
    pub corrections: Vec<Correction>,
    #[serde(flatten)]
    unknown: Map<String, Value>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Claim {
    pub title_hash: String,
    pub at: Timestamp,
    pub pinned: bool,
    pub marked_low_priority: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pinned_reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub routed_to: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proposed_list: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub captured_in: Option<String>,
    /// The id of the list that it was left in, which outlives a renaming.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub list_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub due_set_to: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slot_minutes: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub runner_up: Option<String>,
    /// The id of the change that moved or held it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub routed_by: Option<String>,
    /// The id of the change that set its due time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scheduled_by: Option<String>,
    #[serde(flatten)]
    unknown: Map<String, Value>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Correction {
    pub title: String,
    #[serde(default)]
    pub from: String,
    pub to: String,
    pub at: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to_id: Option<String>,
    #[serde(flatten)]
    unknown: Map<String, Value>,
}

/// The reminders and lists as they are now, as far as the caller may see them.
pub struct PlanInput<'a> {
    pub lists: &'a [Collection],
    pub reminders: Vec<&'a Reminder>,
    pub hidden: HiddenReminders<'a>,
    /// False if some reminders could not be read, so that a missing one may not be gone.
    pub is_complete: bool,
    pub now: Timestamp,
}

impl<'a> PlanInput<'a> {
    pub fn list(&self, id: &str) -> Option<&'a Collection> {
        self.lists.iter().find(|list| list.id == id)
    }
}

/// What the owner did to a reminder since Homeport touched it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Finding {
    pub kind: FindingKind,
    pub detail: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum FindingKind {
    Vanished,
    Rewritten,
    ResolvedHold,
    Routing,
    Schedule,
}

impl Ledger {
    /// Drops what undone changes claimed, so that an undo does not pass for the owner's correction.
    pub fn forget_undone(&mut self, is_undone: impl Fn(&str) -> Result<bool>) -> Result<()> {
        let open = self.claims.values().filter(|claim| !claim.pinned);
        let changes: HashSet<&String> =
            open.flat_map(|claim| claim.routed_by.iter().chain(&claim.scheduled_by)).collect();
        let mut undone = HashSet::new();
        for change in changes {
            if is_undone(change)? {
                undone.insert(change.clone());
            }
        }
        self.claims.retain(|_, claim| claim.pinned || claim.outlives(&undone));
        Ok(())
    }

    /// Brings the claims up to date. Those of hidden reminders are left as they are. `clear_mark` says whether it
    /// succeeded; if not, that claim waits for the next time.
    pub fn reconcile(
        &mut self,
        input: &PlanInput<'_>,
        mut clear_mark: impl FnMut(&Reminder) -> bool,
    ) -> Vec<Finding> {
        let reminders: HashMap<&str, &Reminder> = input.reminders.iter().map(|r| (&*r.id, *r)).collect();
        let mut findings = Vec::new();
        self.claims.retain(|id, claim| {
            if claim.pinned || input.hidden.has_id(id) {
                return true;
            }
            let Some((reminder, list)) =
                reminders.get(&**id).and_then(|r| Some((*r, input.list(&r.list_id)?)))
            else {
                let is_hidden = input
                    .hidden
                    .covers_list(claim.list_id.as_deref(), claim.list_title().unwrap_or_default());
                let is_gone = input.is_complete && !is_hidden;
                if is_gone {
                    findings.push(Finding {
                        kind: FindingKind::Vanished,
                        detail: format!("Reminder {id} is gone."),
                    });
                }
                return !is_gone;
            };
            let Some(kind) = claim.finding(reminder, input) else {
                claim.follow(list);
                return true;
            };
            if claim.marked_low_priority && reminder.priority == MARK && !clear_mark(reminder) {
                return true;
            }
            claim.marked_low_priority = false;
            let reason = match kind {
                FindingKind::ResolvedHold | FindingKind::Routing => {
                    self.corrections.push(Correction {
                        title: reminder.title.clone(),
                        from: claim.list_title().unwrap_or_default().to_owned(),
                        to: list.title.clone(),
                        to_id: Some(list.id.clone()),
                        at: whole_seconds(input.now),
                        unknown: Map::new(),
                    });
                    format!("moved to {}", list.title)
                }
                FindingKind::Schedule => "given another due date".to_owned(),
                FindingKind::Rewritten | FindingKind::Vanished => "retitled".to_owned(),
            };
            findings.push(Finding { kind, detail: format!("\"{}\" was {reason}.", reminder.title) });
            claim.pinned = kind != FindingKind::Rewritten;
            claim.pinned_reason = Some(reason);
            claim.pinned
        });
        findings
    }

    /// The corrections that tell nothing of a hidden list or reminder.
    pub fn visible_corrections(&self, input: &PlanInput<'_>) -> Vec<&Correction> {
        let is_hidden = |c: &Correction| {
            input.hidden.covers_list(c.to_id.as_deref(), &c.to)
                || input.hidden.covers_list(None, &c.from)
                || input.hidden.has_title(&c.title)
        };
        self.corrections.iter().filter(|correction| !is_hidden(correction)).collect()
    }

    /// The reminder's claim, new or not, stamped for an action taken now.
    pub fn claim(&mut self, reminder: &Reminder, input: &PlanInput<'_>) -> &mut Claim {
        let claim = self.claims.entry(reminder.id.clone()).or_default();
        claim.title_hash = title_hash(&reminder.title);
        claim.list_id = Some(reminder.list_id.clone());
        claim.at = whole_seconds(input.now);
        claim
    }

    pub fn is_pinned(&self, id: &str) -> bool {
        self.claims.get(id).is_some_and(|claim| claim.pinned)
    }
}

impl Claim {
    /// Routing leaves it where it is.
    pub fn is_settled(&self) -> bool {
        self.pinned || self.is_hold()
    }

    pub fn is_hold(&self) -> bool {
        self.captured_in.is_some()
    }

    /// Forgets the parts that these changes made, and says whether any is left.
    fn outlives(&mut self, undone: &HashSet<String>) -> bool {
        let [routing, schedule] = [&mut self.routed_by, &mut self.scheduled_by]
            .map(|change| change.take_if(|id| undone.contains(id)).is_some());
        if routing {
            (self.routed_to, self.proposed_list, self.captured_in) = (None, None, None);
            (self.confidence, self.runner_up, self.marked_low_priority) = (None, None, false);
        }
        if schedule {
            (self.due_set_to, self.slot_minutes) = (None, None);
        }
        !(routing || schedule) || self.list_title().is_some() || self.due_set_to.is_some()
    }

    /// A move or a new date counts even if the title changed too.
    fn finding(&self, reminder: &Reminder, input: &PlanInput<'_>) -> Option<FindingKind> {
        // The store keeps minutes, while older ledgers kept seconds too.
        let minute = |instant: Timestamp| instant.as_second().div_euclid(60);
        let is_due = |set| matches!(reminder.due, Some(Moment::At(due)) if minute(due) == minute(set));
        if self.list_title().is_some() && self.was_moved(reminder, input) {
            Some(if self.is_hold() { FindingKind::ResolvedHold } else { FindingKind::Routing })
        } else if self.due_set_to.is_some_and(|set| !is_due(set)) {
            Some(FindingKind::Schedule)
        } else {
            (self.title_hash != title_hash(&reminder.title)).then_some(FindingKind::Rewritten)
        }
    }

    /// Only if the claim's list still exists: one that was renamed or merged away is no correction.
    fn was_moved(&self, reminder: &Reminder, input: &PlanInput<'_>) -> bool {
        let is_claimed = |list: &&Collection| match &self.list_id {
            Some(id) => list.id == *id,
            None => Some(&*list.title) == self.list_title(),
        };
        let claimed: Vec<_> = input.lists.iter().filter(is_claimed).collect();
        let is_hidden = input.hidden.has_list(self.list_id.as_deref(), self.list_title().unwrap_or_default());
        (is_hidden || !claimed.is_empty()) && claimed.iter().all(|list| list.id != reminder.list_id)
    }

    fn list_title(&self) -> Option<&str> {
        self.captured_in.as_deref().or(self.routed_to.as_deref())
    }

    fn follow(&mut self, list: &Collection) {
        if let Some(title) = self.captured_in.as_mut().or(self.routed_to.as_mut()) {
            title.clone_from(&list.title);
        }
        self.list_id = Some(list.id.clone());
    }
}

fn title_hash(title: &str) -> String {
    homeport_system::sha256_hex(title)[..16].to_owned()
}

fn whole_seconds(instant: Timestamp) -> Timestamp {
    Timestamp::from_second(instant.as_second()).unwrap_or(instant)
}
