//! Invented people and filler text.

use fastrand::Rng;

/// Person `index` is the same in every app. Numbers are from the 555-01xx range kept for fiction.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Person {
    pub given: String,
    pub family: String,
    /// E.164.
    pub phone: String,
    pub email: String,
}

pub const ANA: usize = 0;
pub const RUI: usize = 1;

const GIVEN: [&str; 24] = [
    "Ana", "Rui", "Zoë", "Tomás", "Inês", "Kenji", "Priya", "Omar", "Lena", "Marek", "Chloé", "Noah",
    "Sofia", "Emeka", "Ingrid", "Mateo", "Yara", "Felix", "Mei", "Dmitri", "Leila", "Oscar", "Freya",
    "Björn",
];
const SYLLABLES: [&str; 20] = [
    "bar", "cel", "dor", "fen", "gal", "hol", "jun", "kes", "lor", "mir", "nov", "pel", "quin", "ros", "sel",
    "tav", "ul", "ven", "wick", "zim",
];
const COMMON: &str = "the to and a of you i it in for is on we that at with this have be can will so are not just but \
    about tomorrow today later time home work call back soon thanks please see meet lunch dinner coffee train plan week \
    morning evening meeting project review draft garden kitchen ticket weekend birthday school doctor invoice report \
    photo recipe flight hotel market library concert parcel window bicycle picnic harbour café résumé estimate schedule";

impl Person {
    pub fn number(index: usize) -> Person {
        let (given, family) = match index {
            ANA => ("Ana", "Araújo".to_owned()),
            RUI => ("Rui", "Conceição".to_owned()),
            _ => (GIVEN[2 + index % (GIVEN.len() - 2)], capitalised(&coined(index + SYLLABLES.len()))),
        };
        let area = 202 + index / 100;
        let email = format!(
            "{}.{}@example.org",
            homeport_core::text::fold(given),
            homeport_core::text::fold(&family)
        );
        Person { given: given.to_owned(), family, phone: format!("+1{area}55501{:02}", index % 100), email }
    }

    pub fn name(&self) -> String {
        format!("{} {}", self.given, self.family)
    }
}

/// As in real text, a few words are very common and most are rare.
pub fn sentence(random: &mut Rng, words: usize) -> String {
    static WORDS: std::sync::LazyLock<Vec<String>> = std::sync::LazyLock::new(|| {
        COMMON.split_whitespace().map(str::to_owned).chain((20..20_000).map(coined)).collect()
    });
    let mut word = || WORDS[(WORDS.len() as f64).powf(random.f64()) as usize - 1].as_str();
    capitalised(&(0..words).map(|_| word()).collect::<Vec<_>>().join(" "))
}

pub fn title(random: &mut Rng) -> String {
    let words = random.usize(2..=5);
    sentence(random, words)
}

/// A different made-up word for each number.
fn coined(number: usize) -> String {
    let digits =
        std::iter::successors(Some(number), |rest| Some(rest / SYLLABLES.len()).filter(|rest| *rest > 0));
    digits.map(|rest| SYLLABLES[rest % SYLLABLES.len()]).collect()
}

fn capitalised(text: &str) -> String {
    let mut characters = text.chars();
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).collect()
}
