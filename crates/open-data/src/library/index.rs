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
use crate::store::{Address, Changes, Content, Purpose, Resource, StoredCollection, Version};

const MAX_WARNINGS_PER_COLLECTION: usize = 20;

pub struct Index<F: Format> {
    pub content: Content,
    pub collections: BTreeMap<String, StoredCollection>,
    files: BTreeMap<Address, Box<File<F::Item>>>,
    by_id: HashMap<String, Arc<Stored<F::Item>>>,
    /// Files that a move gave a name with the item's old id in it. Such an item uses that id unless another has it.
    carriers: BTreeMap<Address, Carrier>,
    carriers_by_id: HashMap<String, BTreeSet<Address>>,
    /// Carried ids for which an item was just added or removed, so that it must be decided again which item has them.
    contested: BTreeSet<String>,
    /// How many items have each collection and UID, by a hash of the two.
    uid_counts: HashMap<u64, isize>,
    file_counts: HashMap<String, FileCounts>,
    problems: BTreeMap<Address, String>,
    store_warnings: Vec<Warning>,
    snapshot: Option<Arc<F::Snapshot>>,
}

struct File<T> {
    version: Version,
    context_digest: u64,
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

/// How many of a collection's files hold the wanted kind of item, and how many hold another kind.
#[derive(Default, Clone, Copy)]
pub struct FileCounts {
    pub own: isize,
    pub foreign: isize,
}

impl<F: Format> Index<F> {
    pub fn new(content: Content) -> Self {
        Self {
            content,
            collections: BTreeMap::new(),
            files: BTreeMap::new(),
            by_id: HashMap::new(),
            carriers: BTreeMap::new(),
            carriers_by_id: HashMap::new(),
            contested: BTreeSet::new(),
            uid_counts: HashMap::new(),
            file_counts: HashMap::new(),
            problems: BTreeMap::new(),
            store_warnings: Vec::new(),
            snapshot: None,
        }
    }

    pub fn apply(&mut self, changes: Changes, format: &F) {
        self.store_warnings = changes.warnings;
        if let Some(collections) = changes.collections {
            self.collections =
                collections.into_iter().map(|collection| (collection.id.clone(), collection)).collect();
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
        self.reassign_carried_ids(format);
    }

    pub fn get(&self, id: &str) -> Option<Arc<Stored<F::Item>>> {
        self.by_id.get(id).cloned()
    }

    /// Whether this version of the resource is the one in memory.
    pub fn is_at(&self, resource: &Resource) -> bool {
        self.files.get(&resource.address).is_some_and(|file| file.version == resource.version)
    }

    pub fn collection_holds_uid(&self, collection_id: &str, uid: &str) -> bool {
        self.uid_counts.contains_key(&self.uid_counts.hasher().hash_one((collection_id, uid)))
    }

    pub fn items_at(&self, address: &Address) -> &[Arc<Stored<F::Item>>] {
        self.files.get(address).map_or(&[], |file| &file.items)
    }

    pub fn files_in(&self, collection_id: &str) -> impl Iterator<Item = (&Address, &[Arc<Stored<F::Item>>])> {
        let first = Address { collection_id: collection_id.to_owned(), name: String::new() };
        let files =
            self.files.range(first..).take_while(move |(address, _)| address.collection_id == collection_id);
        files.map(|(address, file)| (address, &file.items[..]))
    }

    pub fn counts_in(&self, collection_id: &str) -> FileCounts {
        self.file_counts.get(collection_id).copied().unwrap_or_default()
    }

    /// The collections that this app lists: those that hold its kind of item, say that they take it, or neither say
    /// nor hold anything else.
    pub fn listed_collections(&self) -> impl Iterator<Item = &StoredCollection> {
        self.collections.values().filter(|collection| {
            let counts = self.counts_in(&collection.id);
            counts.own > 0
                || collection.purpose.accepts_this_content()
                || (collection.purpose == Purpose::Unstated && counts.foreign == 0)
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
        let titled = self.listed_collections().filter(|_| self.content != Content::Cards);
        let about_titles = titled.filter_map(|collection| {
            let (problem, noun) = (collection.title_problem.as_ref()?, self.content.collection_noun());
            let text = format!(
                "The title of the {noun} \"{}\" may not be its real one. {problem}",
                collection.title
            );
            Some(Warning { place: Some(collection.id.clone()), text })
        });
        self.item_warnings().into_iter().chain(about_titles).collect()
    }

    /// Those about items that are missing or may be out of date.
    pub fn item_warnings(&self) -> Vec<Warning> {
        let mut warnings = self.store_warnings.clone();
        let mut counts = HashMap::new();
        for (address, problem) in &self.problems {
            let count: &mut usize = counts.entry(&address.collection_id).or_default();
            *count += 1;
            let text = match *count {
                ..=MAX_WARNINGS_PER_COLLECTION => format!("{}: {problem}", self.file_name(address)),
                count if count > MAX_WARNINGS_PER_COLLECTION + 1 => continue,
                _ => {
                    format!("More files in {} cannot be read. Mend those named first.", address.collection_id)
                }
            };
            warnings.push(Warning { place: Some(address.collection_id.clone()), text });
        }
        warnings
    }

    fn file_name(&self, address: &Address) -> String {
        let is_single_file = self
            .collections
            .get(&address.collection_id)
            .is_some_and(|collection| collection.single_file.is_some());
        if is_single_file {
            address.name.clone()
        } else {
            format!("{}/{}", address.collection_id, address.name)
        }
    }

    fn read(&self, resource: &Resource, may_carry: bool, format: &F) -> Option<File<F::Item>> {
        let (address, collection) =
            (&resource.address, self.collections.get(&resource.address.collection_id)?);
        let layout = Layout::of(&resource.bytes, self.content);
        let (context_digest, legacy) = (layout.context_digest(), Legacy::of(&layout, self.content));
        let earlier = self
            .files
            .get(address)
            .filter(|file| file.context_digest == context_digest && file.legacy == legacy);
        let earlier: HashMap<_, _> =
            earlier.iter().flat_map(|file| &file.items).map(|old| (&old.local_id, old)).collect();
        let carried = |item: &Item| ids::carried(self.content, address, &item.local_id).filter(|_| may_carry);

        let parsed = layout.items.par_iter().with_min_len(MIN_BATCH).map(|item| {
            let digest = layout.digest(item);
            let id = carried(item).unwrap_or_else(|| self.id_by_address(address, &layout, item));
            let is_same = |old: &&&Arc<Stored<_>>| {
                old.digest == digest && old.id == id && old.has_duplicate == item.has_duplicate
            };
            if let Some(old) = earlier.get(&item.local_id).filter(is_same) {
                return Ok(Arc::clone(old));
            }
            let uid =
                Some(layout.uid(item)).filter(|uid| !uid.is_empty()).unwrap_or(&item.local_id).to_owned();
            let origin = Origin {
                id: &id,
                uid: &uid,
                collection,
                modified: resource.modified,
                guessed_encoding: legacy.name(),
            };
            let parsed = parse(format, &origin, &legacy.to_utf8(&layout.document(&item.blocks)))?;
            let (address, local_id, has_duplicate) =
                (address.clone(), item.local_id.clone(), item.has_duplicate);
            Ok(Arc::new(Stored { id, uid, address, item: parsed, local_id, digest, has_duplicate }))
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
            context_digest,
            legacy,
            items: parsed.iter().flatten().cloned().collect(),
            has_foreign: layout.has_foreign(),
            problem,
            carried_id: layout.items.iter().find_map(carried),
        })
    }

    /// Different cards with one UID are told apart by content, as their numbers shift when one is removed.
    fn id_by_address(&self, address: &Address, layout: &Layout, item: &Item) -> String {
        let is_ambiguous = item.has_duplicate && !layout.uid(item).is_empty();
        let content = if is_ambiguous { sha256_hex(layout.document(&item.blocks)) } else { String::new() };
        ids::by_address(self.content, address, &format!("{}{content}", item.local_id))
    }

    /// Halfway through a move, the original and its copy both claim one id. The original keeps it.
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
            let key = self.uid_counts.hasher().hash_one((&*address.collection_id, &*stored.uid));
            if *self.uid_counts.entry(key).and_modify(|count| *count += step).or_insert(step) == 0 {
                self.uid_counts.remove(&key);
            }
            if self.carriers_by_id.contains_key(&stored.id) {
                self.contested.insert(stored.id.clone());
            }
        }
        let counts = self.file_counts.entry(address.collection_id.clone()).or_default();
        counts.own += step * isize::from(!file.items.is_empty());
        counts.foreign += step * isize::from(file.has_foreign);
    }

    /// Reads a moved item again if it must give its carried id up, or may now take it back.
    fn reassign_carried_ids(&mut self, format: &F) {
        let carriers = std::mem::take(&mut self.carriers);
        let addresses = self.contested.iter().flat_map(|id| &self.carriers_by_id[id]);
        let contested: Vec<_> = addresses.filter_map(|address| carriers.get_key_value(address)).collect();
        for (address, Carrier { id, resource }) in contested {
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
        self.contested.clear();
        self.carriers = carriers;
    }
}

/// A store reports each change once, so a parser that panics on one file must not take the others with it.
pub fn parse<F: Format>(format: &F, origin: &Origin, text: &[u8]) -> Result<F::Item> {
    catch_unwind(AssertUnwindSafe(|| format.parse(origin, text)))
        .unwrap_or_else(|_| Err(Error::invalid("it holds something that Homeport cannot parse.")))
}
