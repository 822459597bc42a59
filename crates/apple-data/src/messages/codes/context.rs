//! Tells from the words around a candidate whether it is a one-time code, another kind of code, or neither.

use super::Certainty::{self, Certain, Doubtful};
use super::candidates::{is_capitals, is_word};
use super::phrases::{FIRST_UNSPACED, Phrases, is_listed, words};
use super::wording::*;

/// How many words on each side may say what a short number is.
const PHRASE_WORDS: usize = 10;
const SENTENCE_ENDS: [&str; 7] = [". ", "!", "?", "\n", "。", "।", "; "];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Verdict {
    pub certainty: Certainty,
    /// The wording points at this very candidate, which does not merely stand near it.
    pub is_named: bool,
}

impl Verdict {
    pub fn named(certainty: Certainty) -> Self {
        Self { certainty, is_named: true }
    }

    fn nearby(certainty: Certainty) -> Self {
        Self { certainty, is_named: false }
    }
}

/// A candidate and the folded text around it.
struct Context<'a> {
    before: &'a str,
    code: &'a str,
    after: &'a str,
    words_before: Vec<&'a str>,
    words_after: Vec<&'a str>,
    /// Its own sentence, before it and after it, without what describes another code.
    sentence: [&'a str; 2],
    digits: usize,
    has_letters: bool,
    /// Six to eight digits. Few other numbers in a sentence about a code have this shape.
    is_typical: bool,
}

/// `None` if the candidate is shown at any age. `before` and `after` are folded.
pub fn judge(before: &str, code: &str, after: &str, is_in_link: bool) -> Option<Verdict> {
    // The line that binds a code to a site: `@example.com #482913`.
    let line = before.rsplit('\n').next().unwrap_or_default();
    if line.starts_with('@') && line.ends_with(" #") && line.contains('.') && line.matches(' ').count() == 1 {
        return Some(Verdict::named(Certain));
    }
    let context = Context::new(before, code, after);
    if context.digits == 0 {
        return (!is_in_link && !is_word(code)).then(|| context.judge_letters()).flatten();
    }
    if is_another_number(before, code, after, &context.words_before) {
        return None;
    }
    match context.is_named_or_nearby() {
        Some(is_named) => context.weigh(is_named),
        None => (!is_in_link && context.is_unexplained()).then_some(Verdict::nearby(Doubtful)),
    }
}

impl<'a> Context<'a> {
    fn new(before: &'a str, code: &'a str, after: &'a str) -> Self {
        let digits = code.chars().filter(|c| c.is_numeric()).count();
        let has_letters = code.contains(|c: char| c.is_ascii_alphabetic());
        Self {
            before,
            code,
            after,
            words_before: words(before),
            words_after: words(after),
            sentence: [own_lead(before), own_sequel(after)],
            digits,
            has_letters,
            is_typical: !has_letters && (6..=8).contains(&digits),
        }
    }

    /// `Some(true)` if the wording calls this very number a code, `Some(false)` if it speaks of one that this could be.
    fn is_named_or_nearby(&self) -> Option<bool> {
        let Self { is_typical, .. } = *self;
        let says_unspaced_code = self.says(&UNSPACED_CODE_WORDS);
        let speaks_of_a_code = says_unspaced_code || self.has(names_a_code);
        let has_a_purpose = self.says(&SIGNING_IN) || self.says(&CONFIRMING);
        let carries_a_code = self.names_a_one_time_code()
            || has_a_purpose && (is_typical || speaks_of_a_code)
            || speaks_of_a_code && self.says(&WARNINGS);
        let is_instruction = self.words_before.last().is_some_and(|word| IMPERATIVES.contains(word));
        if !(speaks_of_a_code || carries_a_code || is_instruction) {
            return None;
        }
        let is_plain = !self.has_letters || self.code.len() >= 6 && is_capitals(self.code);
        let names_it = |phrase: &[&str], is_labelled: bool| {
            let is_yours = phrase.iter().any(|word| POSSESSIVES.contains(word));
            let takes_loose_words = carries_a_code || is_plain && (is_typical || is_yours || is_labelled);
            phrase.iter().any(|word| if takes_loose_words { names_a_code(word) } else { is_code_word(word) })
        };
        let (lead, sequel) = (self.lead(), self.sequel());
        if self.is_announced() && names_it(&lead, self.is_labelled())
            || self.is_explained() && names_it(sequel, false)
            || self.follows_unspaced_name()
        {
            return Some(true);
        }
        let is_year = self.code.len() == 4 && (self.code.starts_with("19") || self.code.starts_with("20"));
        let is_in_its_sentence =
            || words(self.sentence[0]).iter().rev().take(4).any(|word| is_code_word(word));
        let is_nearby = is_typical && (names_it(&lead, false) || names_it(sequel, false))
            || says_unspaced_code
            || !is_year && is_plain && (carries_a_code || is_in_its_sentence())
            || !is_year && is_instruction && (is_typical || has_a_purpose || self.has(names_a_code));
        is_nearby.then_some(false)
    }

    /// Letters alone are a code only where the wording points straight at them.
    fn judge_letters(&self) -> Option<Verdict> {
        let lead = words(self.sentence[0]);
        // These link a code in Finnish and Polish, but in English they lead to a name: "the code is on GitHub".
        let is_preposition = matches!(lead[..], [.., earlier, "on" | "to"] if !earlier.contains("ko"));
        if is_preposition || lead.last().is_some_and(|word| OTHER_LABELS.contains(word)) {
            return None;
        }
        let is_name = |word: &&str| is_code_word(word) || names_a_code(word) && self.names_a_one_time_code();
        let is_capitals = is_capitals(self.code);
        let is_told_to_enter = || {
            lead.last().is_some_and(|word| IMPERATIVES.contains(word))
                && SIGNING_IN.occur_in(self.sentence[1])
        };
        let is_named = self.is_announced() && lead.iter().rev().take(6).any(is_name)
            || self.follows_unspaced_name()
            || is_capitals
                && (self.is_explained() && self.sequel().iter().take(5).any(is_name) || is_told_to_enter());
        let verdict = is_named.then(|| self.weigh(true))??;
        if is_capitals || !could_be_a_word(self.code) {
            return Some(verdict);
        }
        // "The code is tidy" stays, and "Your login code is missing" is not masked for good.
        let is_likely = verdict.certainty == Certain || self.is_labelled() || self.is_yours();
        is_likely.then_some(Verdict::named(Doubtful))
    }

    /// Decides what kind of code it is.
    fn weigh(&self, is_named: bool) -> Option<Verdict> {
        let verdict = |certainty| Some(Verdict { certainty, is_named });
        if self.sentence.into_iter().any(says_one_time) {
            return verdict(Certain);
        }
        // A sentence that has a code of its own says nothing about this one.
        let mut others = [self.before, self.after].into_iter().flat_map(|text| text.split(['.', '!', '\n']));
        let is_one_time = others.any(|other| says_one_time(other) && !has_own_code(other));
        if self.is_called_another_kind() {
            // "Your Gate code is 482913. Use it to sign in."
            return (is_one_time || self.may_be_from_a_brand()).then_some(Verdict::nearby(Doubtful));
        }
        if is_one_time {
            return verdict(Certain);
        }
        if self.has_letters && self.says(&SHOPPING_AND_TRAVEL) {
            return None;
        }
        if is_named && self.sentence.iter().any(|part| PAYING.occur_in(part)) {
            return verdict(Certain);
        }
        let (is_warned, is_yours) = (self.says(&WARNINGS), self.is_yours());
        let is_secret =
            self.says(&CONFIRMING) || self.says(&PAYING) || self.has(|word| is_listed(SECRET_WORDS, word));
        if [self.before, self.after].into_iter().any(names_a_place) {
            // With the place in another sentence, a warning leaves it open what the code is for.
            return (is_warned && !self.sentence.into_iter().any(names_a_place)
                || self.may_be_from_a_brand())
            .then_some(Verdict::nearby(Doubtful));
        }
        if !(is_yours || is_warned) && self.sentence_has(is_other_kind) {
            return None;
        }
        // A service writes "Your Example code is 482913", and a friend "your new code is 7395".
        let is_long = self.is_typical || self.has_letters && self.digits > 0 && self.code.len() >= 6;
        let signs = [is_yours, is_warned, is_long].into_iter().filter(|sign| *sign).count();
        let is_from_a_service = signs >= 2 && (is_warned || !self.sentence_has(|word| is_listed(NEW, word)));
        let is_certain = (is_named || self.is_typical) && (is_secret || is_from_a_service);
        verdict(if is_certain { Certain } else { Doubtful })
    }

    /// A code that stands alone, or six digits that nothing accounts for, as in a language that has no wording here.
    fn is_unexplained(&self) -> bool {
        let (lead, sequel) = (self.before.trim_end(), self.after.trim_start());
        let is_wordless = |text: &str| !text.contains(char::is_alphabetic);
        // Phones without reactions send them as a quote: Liked “4821”.
        let is_quoted = lead.ends_with(['"', '«', '「']) && sequel.starts_with(['"', '»', '」']);
        let follows_a_sender = self.words_before.len() <= 2 && lead.ends_with([':', ']', '】', '-']);
        let is_alone = is_quoted || is_wordless(sequel) && (is_wordless(lead) || follows_a_sender);
        let has_six_digits = self.is_typical && self.digits == 6 && !self.code.ends_with("000");
        let is_explained = || {
            self.sentence_has(|word| {
                is_place(word) || is_other_kind(word) || is_listed(NUMBERED_THINGS, word)
            }) || self.says(&OTHER_KIND_PHRASES)
        };
        (is_alone && (self.digits <= 8 || self.has_letters) || has_six_digits) && !is_explained()
    }

    /// Whether the word right beside the word for code gives another kind: "door code", "code for the locker".
    fn is_called_another_kind(&self) -> bool {
        let mut phrases = self.sentence.iter().map(|part| words(part));
        let Some(mut phrase) = phrases.find(|phrase| phrase.iter().any(|word| names_a_code(word))) else {
            return false;
        };
        phrase.retain(|word| !JOINERS.contains(word));
        let Some(name) = phrase.iter().rposition(|word| names_a_code(word)) else { return false };
        (name.saturating_sub(1)..phrase.len().min(name + 2))
            .any(|at| (is_place(phrase[at]) || is_other_kind(phrase[at])) && !is_domain(&phrase, at))
    }

    /// The other kind may be part of a name, as in "Foot Locker": no locker's code lasts minutes or opens an account.
    fn may_be_from_a_brand(&self) -> bool {
        let lasts_minutes = self.says(&WARNINGS) && self.has(|word| is_listed(MINUTES, word));
        self.is_typical && (lasts_minutes || self.sentence_has(|word| is_listed(ACCOUNTS, word)))
    }

    fn names_a_one_time_code(&self) -> bool {
        self.says(&ONE_TIME_NAMES) || self.has(|word| ONE_TIME_WORDS.contains(&word))
    }

    /// "Code: 4821", "code 4821".
    fn is_labelled(&self) -> bool {
        self.before.trim_end().ends_with([':', '-', '=']) || self.last_word().is_some_and(names_a_code)
    }

    /// That, or "your code is 4821".
    fn is_announced(&self) -> bool {
        self.is_labelled() || self.last_word().is_some_and(|word| LINKING_WORDS.contains(&word))
    }

    /// "4821 is your code", "4821 - your code".
    fn is_explained(&self) -> bool {
        let is_linked = self.after.trim_start().starts_with([':', '-', '='])
            || self.words_after.first().is_some_and(|word| LINKING_WORDS.contains(word));
        is_linked
            && self.words_after.iter().take(3).any(|word| POSSESSIVES.contains(word) || is_code_word(word))
    }

    /// "验证码是4821", "認証コード: 4821".
    fn follows_unspaced_name(&self) -> bool {
        let lead = self.before.trim_end_matches(|c: char| !c.is_alphanumeric());
        let start = lead.char_indices().rev().nth(7).map_or(0, |(start, _)| start);
        lead.ends_with(|c| c >= FIRST_UNSPACED)
            && (UNSPACED_CODE_WORDS.occur_in(&lead[start..]) || ONE_TIME_NAMES.occur_in(&lead[start..]))
    }

    fn is_yours(&self) -> bool {
        self.sentence_has(|word| POSSESSIVES.contains(&word))
    }

    fn last_word(&self) -> Option<&str> {
        self.words_before.iter().rev().find(|word| !ARTICLES.contains(word)).copied()
    }

    fn lead(&self) -> Vec<&str> {
        let mut lead = words(self.before.trim_end().rsplit(['!', '?']).next().unwrap_or_default());
        // A bank describes the whole purchase between the word and the code.
        if !self.is_typical {
            lead.drain(..lead.len().saturating_sub(PHRASE_WORDS));
        }
        lead
    }

    fn sequel(&self) -> &[&str] {
        &self.words_after[..self.words_after.len().min(PHRASE_WORDS)]
    }

    fn says(&self, phrases: &Phrases) -> bool {
        phrases.occur_in(self.before) || phrases.occur_in(self.after)
    }

    fn has(&self, test: impl Fn(&str) -> bool) -> bool {
        self.words_before.iter().chain(&self.words_after).any(|word| test(word))
    }

    fn sentence_has(&self, test: impl Fn(&str) -> bool) -> bool {
        self.sentence.iter().flat_map(|part| words(part)).any(test)
    }
}

/// The candidate's sentence up to it or, if it starts one, the sentence before. In "the login code is 482913 and the
/// door code is", that starts after the first number.
fn own_lead(before: &str) -> &str {
    let lead = before.trim_end_matches(|c: char| !c.is_alphanumeric());
    let start = SENTENCE_ENDS.iter().filter_map(|end| Some(lead.rfind(end)? + end.len())).max();
    let sentence = &before[start.unwrap_or(0)..];
    match sentence.rsplit_once(char::is_numeric) {
        Some((earlier, rest)) if speaks_of_a_code(earlier) && speaks_of_a_code(rest) => rest,
        _ => sentence,
    }
}

/// The rest of the candidate's sentence, unless that introduces another code.
fn own_sequel(after: &str) -> &str {
    let end = SENTENCE_ENDS.iter().filter_map(|end| after.find(end)).min();
    let sentence = &after[..end.unwrap_or(after.len())];
    let introduces_another = sentence.split_once(char::is_numeric).is_some_and(|(lead, rest)| {
        speaks_of_a_code(lead) && rest.chars().take_while(|c| c.is_numeric()).count() >= 3
    });
    let is_about_this = words(sentence).first().is_some_and(|word| LINKING_WORDS.contains(word));
    if introduces_another && !is_about_this { "" } else { sentence }
}

fn says_one_time(folded: &str) -> bool {
    SIGNING_IN.occur_in(folded)
        || ONE_TIME_NAMES.occur_in(folded)
        || words(folded).iter().any(|word| ONE_TIME_WORDS.contains(word))
}

fn has_own_code(sentence: &str) -> bool {
    let is_announced = |pair: &[&str]| {
        (LINKING_WORDS.contains(&pair[0]) || names_a_code(pair[0]))
            && pair[1].len() >= 4
            && pair[1].chars().all(char::is_numeric)
    };
    speaks_of_a_code(sentence) && words(sentence).windows(2).any(is_announced)
}

fn speaks_of_a_code(folded: &str) -> bool {
    words(folded).into_iter().any(names_a_code)
}

/// By any word that can mean a code.
pub fn names_a_code(word: &str) -> bool {
    is_code_word(word) || LOOSE_CODE_WORDS.contains(&word)
}

/// German, Dutch and the Nordic languages join it to the word before, and others add endings to it.
fn is_code_word(word: &str) -> bool {
    CODE_WORDS.contains(&word)
        || ONE_TIME_WORDS.contains(&word)
        || word.len() > 6 && COMPOUND_ENDINGS.iter().any(|ending| word.ends_with(ending))
        || CODE_STEMS
            .iter()
            .any(|stem| word.strip_prefix(stem).is_some_and(|ending| ending.chars().count() <= 4))
}

fn names_a_place(folded: &str) -> bool {
    let words = words(folded);
    OTHER_KIND_PHRASES.occur_in(folded)
        || (0..words.len()).any(|at| is_place(words[at]) && !is_domain(&words, at))
}

/// Booking.com is a sender, not a kind of code.
fn is_domain(words: &[&str], at: usize) -> bool {
    matches!(words.get(at + 1), Some(&("com" | "io")))
}

fn is_place(word: &str) -> bool {
    is_listed(PLACES, without_code_ending(word))
}

fn is_other_kind(word: &str) -> bool {
    is_listed(OTHER_KINDS, without_code_ending(word))
}

fn without_code_ending(word: &str) -> &str {
    COMPOUND_ENDINGS.iter().find_map(|ending| word.strip_suffix(ending)).unwrap_or(word)
}

/// Random letters usually have a capital inside, or a run of consonants.
fn could_be_a_word(letters: &str) -> bool {
    let has_inner_capital = letters.chars().skip(1).any(|c| c.is_ascii_uppercase());
    let consonants = letters.split(|c| "aeiouyAEIOUY".contains(c)).map(str::len).max();
    !has_inner_capital && consonants < Some(4)
}

/// An amount, a time, a phone or order number, or a piece of a longer number.
fn is_another_number(before: &str, code: &str, after: &str, words_before: &[&str]) -> bool {
    let joins_digits = |beside: &mut dyn Iterator<Item = char>| {
        matches!(beside.next(), Some('.' | ',' | ':' | '/' | '-'))
            && beside.next().is_some_and(char::is_numeric)
    };
    // Chinese puts no space after a comma, and the next clause often opens with a number of minutes.
    let ends_clause = after.strip_prefix([',', '.']).is_some_and(|rest| {
        code.len() >= 6 && after.starts_with(',')
            || rest.trim_start_matches(char::is_numeric).starts_with(['分', '秒', '小', '분'])
    });
    let (lead, sequel) = (before.trim_end_matches(' '), after.trim_start_matches(' '));
    let label = words_before.iter().rev().find(|word| !FILLERS.contains(word));
    // In "the code for your order: 482913", the label belongs to the code's name.
    let is_named = lead.ends_with(':') && words_before.iter().rev().take(5).any(|word| names_a_code(word));
    let is_labelled = !is_named
        && !lead.ends_with(['.', '!', '\n'])
        && label.is_some_and(|word| OTHER_LABELS.contains(word));
    let next_word = sequel.split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
    joins_digits(&mut before.chars().rev())
        || joins_digits(&mut after.chars()) && !ends_clause
        || lead.ends_with(CURRENCY_SIGNS)
        || before.ends_with('+')
        || before.ends_with("**") && !after.starts_with('*')
        || sequel.starts_with(CURRENCY_SIGNS)
        || sequel.starts_with(['%', '元', '円', '원', '年'])
        || UNITS.contains(&next_word)
        || is_labelled
}
