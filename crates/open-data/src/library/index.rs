//! The parsed items in memory, kept current one changed file at a time.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::BuildHasher;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use homeport_core::source::Warning;
use homeport_core::{Error, Result};
use homeport_system::sha256_hex;
use rayon::prelude::*;

use super::encoding::Legacy;
use super::layout::{Item, Layout};
use super::{Format, Origin, Stored, ids};
use crate::MIN_BATCH;
use crate::store::{Address, Changes, Content, Purpose, Resource, Shelf, Version};

const MAX_WARNINGS_PER_SHELF: usize = 20;

pub struct Index<F: Format> {
    pub content: Content,
    pub shelves: BTreeMap<String, Shelf>,
    files: BTreeMap<Address, Box<File<F::Item>>>,
    by_id: HashMap<String, Arc<Stored<F::Item>>>,
    /// Files whose name carries an id, which they give up while another item has it.
    carriers: BTreeMap<Address, Carrier>,
    carriers_by_id: HashMap<String, BTreeSet<Address>>,
    /// Carried ids whose holder came or went since they were last settled.
    unsettled: BTreeSet<String>,
    /// How many items have each shelf and UID, by a hash of the two.
    uid_counts: HashMap<u64, isize>,
    tallies: HashMap<String, Tally>,
    problems: BTreeMap<Address, String>,
    store_warnings: Vec<Warning>,
    snapshot: Option<Arc<F::Snapshot>>,
}

struct File<T> {
    version: Version,
    frame_digest: u64,
    legacy: Legacy,
    items: Box<[Arc<Stored<T>>]>,
    has_foreign: bool,
    problem: Option<String>,
    carried_id: Option<String>,
}

struct Carrier {
    id: String,
    resource: Resource,
}

/// How many of a shelf's files hold the wanted kind of item, and how many hold another kind.
#[derive(Default, Clone, Copy)]
pub struct Tally {
    pub own: isize,
    pub foreign: isize,
}

impl<F: Format> Index<F> {
    pub fn new(content: Content) -> Self {
        Self {
            content,
            shelves: BTreeMap::new(),
            files: BTreeMap::new(),
            by_id: HashMap::new(),
            carriers: BTreeMap::new(),
            carriers_by_id: HashMap::new(),
            unsettled: BTreeSet::new(),
            uid_counts: HashMap::new(),
            tallies: HashMap::new(),
            problems: BTreeMap::new(),
            store_warnings: Vec::new(),
            snapshot: None,
        }
    }

    pub fn apply(&mut self, changes: Changes, format: &F) {
        self.store_warnings = changes.warnings;
        if let Some(shelves) = changes.shelves {
            self.shelves = shelves.into_iter().map(|shelf| (shelf.id.clone(), shelf)).collect();
        }
        let mut written = changes.written;
        written.retain(|new| !self.is_at(new));
        if written.is_empty() && changes.removed.is_empty() {
            return;
        }
        self.snapshot = None;
        let read = |resource| self.read(resource, true, format);
        let files: Vec<_> = written.par_iter().with_min_len(MIN_BATCH).map(read).collect();
        for address in changes.removed.iter().chain(written.iter().map(|resource| &resource.address)) {
            if let Some(carrier) = self.carriers.remove(address) {
                self.carriers_by_id.entry(carrier.id).or_default().remove(address);
            }
            self.remove(address);
        }
        for (resource, file) in written.into_iter().zip(files) {
            let (Some(file), address) = (file, resource.address.clone()) else { continue };
            if let Some(id) = file.carried_id.clone() {
                self.carriers_by_id.entry(id.clone()).or_default().insert(address.clone());
                self.carriers.insert(address.clone(), Carrier { id, resource });
            }
            self.insert(address, file);
        }
        self.settle_carried_ids(format);
    }

    pub fn get(&self, id: &str) -> Option<Arc<Stored<F::Item>>> {
        self.by_id.get(id).cloned()
    }

    /// Whether this version of the resource is the one in memory.
    pub fn is_at(&self, resource: &Resource) -> bool {
        self.files.get(&resource.address).is_some_and(|file| file.version == resource.version)
    }

    pub fn shelf_holds_uid(&self, shelf_id: &str, uid: &str) -> bool {
        self.uid_counts.contains_key(&self.uid_counts.hasher().hash_one((shelf_id, uid)))
    }

    pub fn items_at(&self, address: &Address) -> &[Arc<Stored<F::Item>>] {
        self.files.get(address).map_or(&[], |file| &file.items)
    }

    pub fn files_in(&self, shelf_id: &str) -> impl Iterator<Item = (&Address, &[Arc<Stored<F::Item>>])> {
        let first = Address { shelf_id: shelf_id.to_owned(), name: String::new() };
        let files = self.files.range(first..).take_while(move |(address, _)| address.shelf_id == shelf_id);
        files.map(|(address, file)| (address, &file.items[..]))
    }

    pub fn tally(&self, shelf_id: &str) -> Tally {
        self.tallies.get(shelf_id).copied().unwrap_or_default()
    }

    /// The shelves that this app lists: those that hold its kind of item, say that they take it, or neither say
    /// nor hold anything else.
    pub fn listed_shelves(&self) -> impl Iterator<Item = &Shelf> {
        self.shelves.values().filter(|shelf| {
            let tally = self.tally(&shelf.id);
            tally.own > 0
                || shelf.purpose.accepts_this_content()
                || (shelf.purpose == Purpose::Unstated && tally.foreign == 0)
        })
    }

    pub fn snapshot(&mut self, format: &F) -> Arc<F::Snapshot> {
        let build = || {
            let items: Vec<_> = self.files.values().flat_map(|file| &file.items).cloned().collect();
            Arc::new(format.snapshot(&items))
        };
        self.snapshot.get_or_insert_with(build).clone()
    }

    pub fn warnings(&self) -> Vec<Warning> {
        // No result shows an address book's title.
        let titled = self.listed_shelves().filter(|_| self.content != Content::Cards);
        let about_titles = titled.filter_map(|shelf| {
            let (problem, noun) = (shelf.title_problem.as_ref()?, self.content.shelf_noun());
            let text =
                format!("The title of the {noun} \"{}\" may not be its real one. {problem}", shelf.title);
            Some(Warning { place: Some(shelf.id.clone()), text })
        });
        self.item_warnings().into_iter().chain(about_titles).collect()
    }

    /// Those about items that are missing or may be out of date.
    pub fn item_warnings(&self) -> Vec<Warning> {
        let mut warnings = self.store_warnings.clone();
        let mut counts = HashMap::new();
        for (address, problem) in &self.problems {
            let count: &mut usize = counts.entry(&address.shelf_id).or_default();
            *count += 1;
            let text = match *count {
                ..=MAX_WARNINGS_PER_SHELF => format!("{}: {problem}", self.file_name(address)),
                count if count > MAX_WARNINGS_PER_SHELF + 1 => continue,
                _ => format!("More files in {} cannot be read. Mend those named first.", address.shelf_id),
            };
            warnings.push(Warning { place: Some(address.shelf_id.clone()), text });
        }
        warnings
    }

    fn file_name(&self, address: &Address) -> String {
        let is_sole = self.shelves.get(&address.shelf_id).is_some_and(|shelf| shelf.sole_resource.is_some());
        if is_sole { address.name.clone() } else { format!("{}/{}", address.shelf_id, address.name) }
    }

    fn read(&self, resource: &Resource, may_carry: bool, format: &F) -> Option<File<F::Item>> {
        let (address, shelf) = (&resource.address, self.shelves.get(&resource.address.shelf_id)?);
        let layout = Layout::of(&resource.bytes, self.content);
        let (frame_digest, legacy) = (layout.frame_digest(), Legacy::of(&layout, self.content));
        let earlier =
            self.files.get(address).filter(|file| file.frame_digest == frame_digest && file.legacy == legacy);
        let earlier: HashMap<_, _> =
            earlier.iter().flat_map(|file| &file.items).map(|old| (&old.slot, old)).collect();
        let carried = |item: &Item| ids::carried(self.content, address, &item.slot).filter(|_| may_carry);

        let parsed = layout.items.par_iter().with_min_len(MIN_BATCH).map(|item| {
            let digest = layout.digest(item);
            let id = carried(item).unwrap_or_else(|| self.id_by_place(address, &layout, item));
            let is_same = |old: &&&Arc<Stored<_>>| {
                old.digest == digest && old.id == id && old.has_twin == item.has_twin
            };
            if let Some(old) = earlier.get(&item.slot).filter(is_same) {
                return Ok(Arc::clone(old));
            }
            let uid = Some(layout.uid(item)).filter(|uid| !uid.is_empty()).unwrap_or(&item.slot).to_owned();
            let origin = Origin { id: &id, uid: &uid, shelf, modified: resource.modified };
            let parsed = parse(format, &origin, &legacy.to_utf8(&layout.document(&item.blocks)))?;
            let (address, slot, has_twin) = (address.clone(), item.slot.clone(), item.has_twin);
            Ok(Arc::new(Stored { id, uid, address, item: parsed, slot, digest, has_twin }))
        });
        let parsed: Vec<Result<_>> = parsed.collect();

        let failures: Vec<&Error> = parsed.iter().filter_map(|item| item.as_ref().err()).collect();
        let problem = match (&layout.damage, &failures[..]) {
            (Some(damage), _) => Some(format!("the file is damaged, as {damage}. Mend or remove it.")),
            (None, []) => None,
            (None, [only]) => Some(only.to_string()),
            (None, [first, more @ ..]) => Some(format!("{first} {} more items cannot be read.", more.len())),
        };
        Some(File {
            version: resource.version.clone(),
            frame_digest,
            legacy,
            items: parsed.iter().flatten().cloned().collect(),
            has_foreign: layout.has_foreign(),
            problem,
            carried_id: layout.items.iter().find_map(carried),
        })
    }

    /// Different cards with one UID are told apart by content, as their numbers shift when one is removed.
    fn id_by_place(&self, address: &Address, layout: &Layout, item: &Item) -> String {
        let is_ambiguous = item.has_twin && !layout.uid(item).is_empty();
        let content = if is_ambiguous { sha256_hex(layout.document(&item.blocks)) } else { String::new() };
        ids::by_place(self.content, address, &format!("{}{content}", item.slot))
    }

    /// An item that lies where its id says outranks one that carries the id, as both exist halfway through a move.
    fn insert(&mut self, address: Address, mut file: File<F::Item>) {
        for stored in &file.items {
            if file.carried_id.as_ref() != Some(&stored.id) || !self.by_id.contains_key(&stored.id) {
                self.by_id.insert(stored.id.clone(), Arc::clone(stored));
            }
        }
        self.count(&address, &file, 1);
        self.problems.extend(file.problem.take().map(|problem| (address.clone(), problem)));
        self.files.insert(address, Box::new(file));
    }

    fn remove(&mut self, address: &Address) {
        let Some(file) = self.files.remove(address) else { return };
        for stored in &file.items {
            if self.by_id.get(&stored.id).is_some_and(|holder| holder.address == *address) {
                self.by_id.remove(&stored.id);
            }
        }
        self.count(address, &file, -1);
        self.problems.remove(address);
    }

    fn count(&mut self, address: &Address, file: &File<F::Item>, step: isize) {
        for stored in &file.items {
            let key = self.uid_counts.hasher().hash_one((&*address.shelf_id, &*stored.uid));
            if *self.uid_counts.entry(key).and_modify(|count| *count += step).or_insert(step) == 0 {
                self.uid_counts.remove(&key);
            }
            if self.carriers_by_id.contains_key(&stored.id) {
                self.unsettled.insert(stored.id.clone());
            }
        }
        let tally = self.tallies.entry(address.shelf_id.clone()).or_default();
        tally.own += step * isize::from(!file.items.is_empty());
        tally.foreign += step * isize::from(file.has_foreign);
    }

    fn settle_carried_ids(&mut self, format: &F) {
        let carriers = std::mem::take(&mut self.carriers);
        let addresses = self.unsettled.iter().flat_map(|id| &self.carriers_by_id[id]);
        let unsettled: Vec<_> = addresses.filter_map(|address| carriers.get_key_value(address)).collect();
        for (address, Carrier { id, resource }) in unsettled {
            let holder = self.by_id.get(id).map(|holder| &holder.address);
            let claims = self.files.get(address).is_some_and(|file| file.carried_id.is_some());
            if holder == Some(address) || (holder.is_some() && !claims) {
                continue;
            }
            if let Some(file) = self.read(resource, holder.is_none(), format) {
                self.remove(address);
                self.insert(address.clone(), file);
            }
        }
        self.unsettled.clear();
        self.carriers = carriers;
    }
}

/// A store reports each change once, so a parser that panics on one file must not take the others with it.
pub fn parse<F: Format>(format: &F, origin: &Origin, text: &[u8]) -> Result<F::Item> {
    catch_unwind(AssertUnwindSafe(|| format.parse(origin, text)))
        .unwrap_or_else(|_| Err(Error::invalid("it holds something that Homeport cannot parse.")))
}
