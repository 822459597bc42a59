//! Sorts a recording into one of the owner's categories, by when it was made and by its vocabulary.

use std::collections::{BTreeMap, HashMap};

use homeport_core::Result;
use homeport_core::text::fold;
use jiff::civil::DateTime;
use schemars::JsonSchema;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

pub const UNKNOWN: &str = "unknown";
const MIN_WORDS: usize = 250;
/// This many distinct strong terms of a confidential category seal a recording of any length.
const SEALING_TERMS: usize = 3;
const WEAK_WEIGHT: f64 = 0.35;

/// `categories.json`.
#[derive(Debug, Default, Deserialize)]
#[serde(try_from = "CategoriesFile")]
pub struct Categories {
    list: Vec<Category>,
    /// By first word.
    terms: HashMap<String, Vec<Term>>,
    /// What in the file has no effect, and so protects nothing.
    pub warnings: Vec<String>,
}

#[derive(Deserialize)]
struct CategoriesFile {
    categories: Vec<Category>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Category {
    pub name: String,
    strong: Vec<String>,
    weak: Vec<String>,
    window: Option<Window>,
    pub confidential: bool,
    pub folder: String,
    pub create_reminders: bool,
    pub extraction_prompt: String,
    pub sections: Vec<Section>,
    #[serde(flatten)]
    unknown_keys: BTreeMap<String, IgnoredAny>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Section {
    pub heading: String,
    pub key: String,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Window {
    /// 1 is Sunday.
    weekdays: Vec<i8>,
    start_minute: u16,
    end_minute: u16,
    minimum_duration_minutes: f64,
    confidence: f64,
}

#[derive(Debug)]
struct Term {
    category: usize,
    words: Vec<String>,
    is_strong: bool,
}

/// Holds the owner's category names and numbers, never a word of the recording.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Classification {
    pub category: String,
    pub confidence: f64,
    /// By when it was made.
    pub metadata_category: String,
    /// By its vocabulary.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content_category: Option<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub content_scores: BTreeMap<String, f64>,
    /// Whether the owner should look.
    pub needs_adjudication: bool,
    pub reasons: Vec<String>,
    /// Either the time or the vocabulary points to a confidential category, whichever of them won. What someone
    /// happens to talk about in a confidential hour must not unlock it.
    #[serde(skip)]
    pub confidential: bool,
}

#[derive(Clone, Copy)]
struct Verdict<'a> {
    category: Option<&'a Category>,
    confidence: f64,
}

/// What a transcript's words say.
#[derive(Default)]
struct Vocabulary<'a> {
    verdict: Option<Verdict<'a>>,
    scores: BTreeMap<String, f64>,
    /// Whichever category won.
    seals: bool,
}

impl Categories {
    pub fn has_confidential(&self) -> bool {
        self.list.iter().any(|category| category.confidential)
    }

    /// `start` is in local time.
    pub fn classify(&self, start: DateTime, minutes: f64, transcript: Option<&str>) -> Classification {
        let mut reasons = Vec::new();
        let window = self.by_window(start, minutes, &mut reasons);
        let Vocabulary { verdict: content, scores, seals } = self.by_content(transcript, &mut reasons);
        let (verdict, needs_adjudication) = match content {
            None => (window, window.category.is_none() || window.confidence < 0.6),
            Some(content) if content.name() == window.name() => {
                let confidence = (content.confidence.max(window.confidence) + 0.1).min(0.99);
                (Verdict { confidence, ..content }, false)
            }
            Some(content) if content.confidence >= 0.65 || window.confidence <= 0.5 => (content, false),
            Some(_) => (Verdict { confidence: window.confidence.min(0.55), ..window }, true),
        };
        let is_confidential = |verdict: Verdict<'_>| verdict.category.is_some_and(|it| it.confidential);
        let confidential = seals || is_confidential(window) || content.is_some_and(is_confidential);
        Classification {
            category: verdict.name().into(),
            confidence: two_decimals(verdict.confidence),
            metadata_category: window.name().into(),
            content_category: content.map(|content| content.name().into()),
            // Scores would tell what else a confidential recording speaks of.
            content_scores: if confidential { BTreeMap::new() } else { scores },
            needs_adjudication,
            reasons,
            confidential,
        }
    }

    pub fn named(&self, name: &str) -> Option<&Category> {
        let exact = self.list.iter().find(|category| category.name == name);
        exact.or_else(|| self.list.iter().find(|category| fold(&category.name) == fold(name.trim())))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.list.iter().map(|category| category.name.as_str()).chain([UNKNOWN])
    }

    fn by_window(&self, start: DateTime, minutes: f64, reasons: &mut Vec<String>) -> Verdict<'_> {
        let mut windows = self.list.iter().filter_map(|category| Some((category, category.window.as_ref()?)));
        let Some((category, window)) = windows.find(|(_, window)| window.holds(start)) else {
            reasons.push("It starts in no category's time window.".into());
            return Verdict { category: None, confidence: 0.0 };
        };
        // A length of zero is unknown, which must not lift a confidential window.
        if minutes > 0.0 && minutes < window.minimum_duration_minutes {
            reasons.push(format!("It starts in the window of {}, but is too short for it.", category.name));
            return Verdict { category: None, confidence: 0.35 };
        }
        reasons.push(format!("It starts in the window of {}.", category.name));
        Verdict { category: Some(category), confidence: window.confidence }
    }

    fn by_content(&self, transcript: Option<&str>, reasons: &mut Vec<String>) -> Vocabulary<'_> {
        if self.terms.is_empty() {
            return Default::default();
        }
        let folded = fold(transcript.unwrap_or_default());
        let words = words(&folded);
        let mut found: Vec<HashMap<&[String], (bool, f64)>> = vec![HashMap::new(); self.list.len()];
        for (index, word) in words.iter().enumerate() {
            for term in self.terms.get(*word).into_iter().flatten() {
                if words[index..].iter().take(term.words.len()).eq(&term.words) {
                    found[term.category].entry(&term.words).or_insert((term.is_strong, 0.0)).1 += 1.0;
                }
            }
        }
        let strong_terms = |at: usize| found[at].values().filter(|(is_strong, _)| *is_strong).count();
        let sealing =
            (0..self.list.len()).find(|&at| self.list[at].confidential && strong_terms(at) >= SEALING_TERMS);
        let (sealing, seals) = (sealing.map(|at| &self.list[at]), sealing.is_some());
        if words.len() < MIN_WORDS {
            reasons.push(match (sealing, transcript) {
                (Some(category), _) => {
                    format!("It is short, but has several strong terms of {}.", category.name)
                }
                (None, Some(_)) => format!("Its transcript is under {MIN_WORDS} words, too few to judge."),
                (None, None) => "It has no transcript yet.".into(),
            });
            let verdict = sealing.map(|category| Verdict { category: Some(category), confidence: 0.7 });
            return Vocabulary { verdict, scores: BTreeMap::new(), seals };
        }
        let score = |terms: &HashMap<_, (bool, f64)>| {
            let count = |strong| terms.values().filter(|it| it.0 == strong).map(|it| it.1).sum::<f64>();
            let weight = count(true) + WEAK_WEIGHT * count(false);
            if terms.len() < 3 { 0.0 } else { weight * 1000.0 / words.len() as f64 }
        };
        let mut ranked: Vec<(f64, usize)> = found.iter().map(score).zip(0..).collect();
        let scores =
            ranked.iter().map(|&(score, at)| (self.list[at].name.clone(), two_decimals(score))).collect();
        // A stable sort, so the earlier category in the file wins a tie.
        ranked.sort_by(|one, other| other.0.total_cmp(&one.0));
        let Some(&(best, at)) = ranked.first().filter(|(best, _)| *best > 0.0) else {
            reasons.push("Its vocabulary fits no category.".into());
            return Vocabulary { verdict: None, scores, seals };
        };
        let second = ranked.get(1).map_or(0.0, |(score, _)| *score);
        let cap = if strong_terms(at) < 2 { 0.6 } else { 0.95 };
        let confidence = (0.45 + 0.5 * (best - second) / (best + 1.0)).min(cap);
        reasons.push(format!("Its vocabulary fits {} best.", self.list[at].name));
        Vocabulary { verdict: Some(Verdict { category: Some(&self.list[at]), confidence }), scores, seals }
    }
}

impl TryFrom<CategoriesFile> for Categories {
    type Error = String;

    fn try_from(CategoriesFile { categories: mut list }: CategoriesFile) -> Result<Self, String> {
        let warning = |(category, number): (&Category, usize)| {
            let flaw = category.flaw()?;
            Some(format!(
                "Entry {number} of categories.json {flaw}, so recordings that it should keep confidential may be \
                 readable. The owner should correct it."
            ))
        };
        let warnings = list.iter().zip(1..).filter_map(warning).collect();
        list.retain(Category::has_name);
        let mut terms: HashMap<String, Vec<Term>> = HashMap::new();
        for (index, category) in list.iter().enumerate() {
            if list[..index].iter().any(|earlier| earlier.name == category.name) {
                return Err(format!("two categories are named {}", category.name));
            }
            if category.window.as_ref().is_some_and(|window| !window.is_valid()) {
                return Err(format!(
                    "the window of {} needs weekdays from 1 (Sunday) to 7, minutes from 0 to 1440 and a \
                     confidence from 0 to 1",
                    category.name
                ));
            }
            for (vocabulary, is_strong) in [(&category.strong, true), (&category.weak, false)] {
                for term in vocabulary {
                    let words: Vec<String> = words(&fold(term)).into_iter().map(String::from).collect();
                    let Some(first) = words.first() else { continue };
                    let alike = terms.entry(first.clone()).or_default();
                    if !alike.iter().any(|other| other.category == index && other.words == words) {
                        alike.push(Term { category: index, words, is_strong });
                    }
                }
            }
        }
        Ok(Categories { list, terms, warnings })
    }
}

impl Category {
    /// With the default folder, prompt and sections.
    pub fn named(name: &str) -> Self {
        Category { name: name.into(), ..Category::default() }
    }

    fn has_name(&self) -> bool {
        !["", UNKNOWN].contains(&fold(self.name.trim()).as_str())
    }

    fn flaw(&self) -> Option<String> {
        if !self.has_name() {
            return Some("is skipped, as its `name` is missing, empty or `unknown`".into());
        }
        if self.window.as_ref().is_some_and(|window| window.weekdays.is_empty()) {
            return Some("has a `window` without `weekdays`, which never matches".into());
        }
        let key = self.unknown_keys.keys().find(|key| !key.starts_with('_'))?;
        Some(format!("has the unknown key `{key}`, which is ignored"))
    }
}

impl Default for Category {
    fn default() -> Self {
        Category {
            name: String::new(),
            strong: Vec::new(),
            weak: Vec::new(),
            window: None,
            confidential: true,
            folder: "Notes".into(),
            create_reminders: false,
            extraction_prompt: "Summarise this recording in its own language. Answer with one JSON object: \
                \"title\" (a few words), \"summary\" (one paragraph), \"points\" (an array of short strings)."
                .into(),
            sections: vec![Section { heading: "Points".into(), key: "points".into() }],
            unknown_keys: BTreeMap::new(),
        }
    }
}

impl Default for Window {
    fn default() -> Self {
        Window {
            weekdays: vec![],
            start_minute: 0,
            end_minute: 1440,
            minimum_duration_minutes: 0.0,
            confidence: 0.7,
        }
    }
}

impl Window {
    fn is_valid(&self) -> bool {
        self.weekdays.iter().all(|day| (1..=7).contains(day))
            && self.start_minute.max(self.end_minute) <= 1440
            && (0.0..=1.0).contains(&self.confidence)
    }

    /// A window that ends before it starts runs past midnight.
    fn holds(&self, start: DateTime) -> bool {
        let minute = start.hour() as u16 * 60 + start.minute() as u16;
        let opens_on = |day: jiff::civil::Weekday| self.weekdays.contains(&day.to_sunday_one_offset());
        let (has_started, has_ended) = (minute >= self.start_minute, minute > self.end_minute);
        if self.start_minute <= self.end_minute {
            return opens_on(start.weekday()) && has_started && !has_ended;
        }
        (opens_on(start.weekday()) && has_started) || (opens_on(start.weekday().previous()) && !has_ended)
    }
}

impl Verdict<'_> {
    fn name(&self) -> &str {
        self.category.map_or(UNKNOWN, |category| &category.name)
    }
}

/// Runs of letters, digits and inner apostrophes that hold a letter. Where a script puts no spaces between words,
/// each character counts as one.
fn words(folded: &str) -> Vec<&str> {
    let mut words = Vec::new();
    for run in folded.split(|character: char| !character.is_alphanumeric() && character != '\'') {
        for piece in run.split_inclusive(is_unspaced) {
            let last = piece.chars().next_back().filter(|last| is_unspaced(*last)).map_or(0, char::len_utf8);
            let (spaced, single) = piece.split_at(piece.len() - last);
            let parts = [spaced.trim_matches('\''), single];
            words.extend(parts.into_iter().filter(|word| word.contains(char::is_alphabetic)));
        }
    }
    words
}

/// Thai, Lao, kana and Han.
fn is_unspaced(character: char) -> bool {
    matches!(character, '\u{0E00}'..='\u{0EFF}' | '\u{3040}'..='\u{30FF}' | '\u{3400}'..='\u{9FFF}')
}

fn two_decimals(number: f64) -> f64 {
    (number * 100.0).round() / 100.0
}

/// Byte offsets. Where a script puts no spaces between words, each character counts as one.
pub fn word_starts(text: &str) -> impl Iterator<Item = usize> {
    let mut after_space = true;
    text.char_indices().filter_map(move |(offset, character)| {
        let follows_space = std::mem::replace(&mut after_space, character.is_whitespace());
        (!character.is_whitespace() && (follows_space || is_unspaced(character))).then_some(offset)
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn categories() -> Categories {
        let band = json!({"name": "band", "confidential": false, "strong": ["tempo", "Sound Check", "refrão"],
            "weak": ["song", "stage"],
            "window": {"weekdays": [5], "startMinute": 1140, "endMinute": 1290, "minimumDurationMinutes": 10}});
        let clinic = json!({"name": "clinic", "strong": ["dose", "symptom", "治療", "診断", "症状"], "weak": ["sleep", "diet"],
            "window": {"weekdays": [7], "startMinute": 1380, "endMinute": 60}});
        serde_json::from_value(json!({"_comment": 1, "categories": [{"name": "Unknown"}, {}, band, clinic]}))
            .unwrap()
    }

    #[test]
    fn time_and_vocabulary_combine_as_documented() {
        let (thursday, monday, sunday_night) = ("2027-03-04T21:30", "2027-03-01T10:00", "2027-03-07T00:30");
        let band = "Tempo, sound-check; REFRAO";
        for (start, minutes, said, expected) in [
            (monday, 30.0, "", ("unknown", 0.0, true, false)),
            (thursday, 30.0, "", ("band", 0.7, false, false)),
            (thursday, 5.0, "", ("unknown", 0.35, true, false)),
            ("2027-03-04T21:31", 30.0, "tempo tempo song", ("unknown", 0.0, true, false)),
            (monday, 30.0, band, ("band", 0.83, false, false)),
            (thursday, 30.0, band, ("band", 0.93, false, false)),
            (monday, 30.0, "tempo song stage", ("band", 0.6, false, false)),
            (monday, 30.0, "dose symptom sleep tempo refrão song", ("band", 0.45, false, false)),
            (thursday, 30.0, "dose symptom sleep", ("clinic", 0.8, false, true)),
            (thursday, 30.0, "dose diet sleep", ("band", 0.55, true, true)),
            (sunday_night, 30.0, band, ("band", 0.83, false, true)),
            (monday, 30.0, "その治療と診断と症状", ("clinic", 0.82, false, true)),
        ] {
            let text = format!("{said} {}", "and ".repeat(996));
            let found = categories().classify(start.parse().unwrap(), minutes, Some(&text));
            let found = (&*found.category, found.confidence, found.needs_adjudication, found.confidential);
            assert_eq!(found, expected, "{start} {said}");
        }
        let short = categories().classify(monday.parse().unwrap(), 1.0, Some("dose symptom sleep"));
        assert_eq!((short.content_category, short.confidential), (None, false));
    }

    #[test]
    fn three_strong_terms_seal_a_recording_of_any_length_and_any_other_subject() {
        let mostly_band = format!("{} dose symptom 治療", "tempo sound check refrão ".repeat(100));
        for (said, category) in [("dose symptom 治療", "clinic"), (&*mostly_band, "band")] {
            let found = categories().classify("2027-03-04T20:00".parse().unwrap(), 30.0, Some(said));
            assert_eq!((&*found.category, found.confidential), (category, true));
        }
    }
}
