//! Text folding, so that every search ignores case and accents in the same way.

use std::borrow::Cow;

use unicode_normalization::char::{canonical_combining_class, decompose_compatible};
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

/// Lower-cases, drops accents and invisible marks, and evens out quotes, dashes and spaces. Canonically equal texts
/// fold alike.
///
/// Each character is folded together with what combines with it, and apart from the rest. So the fold of a
/// substring that splits no such cluster is a substring of the fold. Stored names derive from the result, which
/// must therefore not change between releases.
pub fn fold(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    fold_into(text, &mut folded);
    folded
}

/// For comparing names of which one may be folded already.
///
/// One [`fold`] is not enough: it turns the Korean letters `ㅋㅠ` into the decomposed form of `큐`, which a second
/// one composes. A third changes nothing.
pub fn fold_name(name: &str) -> String {
    let folded = fold(name);
    if folded.is_ascii() { folded } else { fold(&folded) }
}

/// Whether two texts are equal, however their letters are composed.
pub fn same_text(one: &str, other: &str) -> bool {
    one == other || nfc(one) == nfc(other)
}

/// The composed form, for comparisons in which case and accents matter.
pub fn nfc(text: &str) -> Cow<'_, str> {
    if is_surely_nfc(text) { text.into() } else { text.nfc().collect::<String>().into() }
}

pub fn fold_into(mut text: &str, folded: &mut String) {
    while !text.is_empty() {
        let (ascii, rest) = text.split_at(ascii_prefix_len(text));
        let start = folded.len();
        folded.push_str(ascii);
        folded[start..].make_ascii_lowercase();
        // Only accents compose with ASCII, and they are dropped, so the rest can be normalized without it.
        let (other, rest) = rest.split_at(rest.bytes().take_while(|byte| !byte.is_ascii()).count());
        fold_composed(other, |piece| folded.push(piece));
        text = rest;
    }
}

/// The byte offset in `text` of the cluster that became byte `folded_offset` of its fold.
pub fn unfolded_offset(text: &str, folded_offset: usize) -> usize {
    let (mut offset, mut folded_len) = (0, 0);
    loop {
        let ascii = ascii_prefix_len(&text[offset..]);
        if folded_len + ascii > folded_offset {
            return offset + folded_offset - folded_len;
        }
        offset += ascii;
        folded_len += ascii;
        let cluster = first_cluster(&text[offset..]);
        fold_composed(cluster, |piece| folded_len += piece.len_utf8());
        if cluster.is_empty() || folded_len > folded_offset {
            return offset;
        }
        offset += cluster.len();
    }
}

/// The first `count` characters.
pub fn first_chars(text: &str, count: usize) -> &str {
    text.char_indices().nth(count).map_or(text, |(end, _)| &text[..end])
}

fn ascii_prefix_len(text: &str) -> usize {
    const BLOCK: usize = 16;
    let bytes = text.as_bytes();
    let blocks = bytes.chunks_exact(BLOCK).take_while(|block| block.is_ascii()).count() * BLOCK;
    blocks + bytes[blocks..].iter().take_while(|byte| byte.is_ascii()).count()
}

/// The first character, and those after it that normalizing may reorder or compose with it.
fn first_cluster(text: &str) -> &str {
    let stands_alone =
        |c: char| canonical_combining_class(c) == 0 && is_nfc_quick(std::iter::once(c)) == IsNormalized::Yes;
    text.char_indices().skip(1).find(|(_, c)| stands_alone(*c)).map_or(text, |(end, _)| &text[..end])
}

fn is_surely_nfc(text: &str) -> bool {
    // Nothing below U+0300 combines, and its UTF-8 starts with this byte.
    const FIRST_COMBINING_BYTE: u8 = 0xCC;
    text.bytes().all(|byte| byte < FIRST_COMBINING_BYTE) || is_nfc_quick(text.chars()) == IsNormalized::Yes
}

fn fold_composed(text: &str, mut emit: impl FnMut(char)) {
    let fold = |character| fold_char(character, &mut emit);
    if is_surely_nfc(text) { text.chars().for_each(fold) } else { text.nfc().for_each(fold) }
}

fn fold_char(character: char, mut emit: impl FnMut(char)) {
    // A Hangul syllable stays whole: taken apart, 하 would match inside 한.
    if ('\u{AC00}'..='\u{D7A3}').contains(&character) {
        return emit(character);
    }
    decompose_compatible(character, |piece| {
        for lower in piece.to_lowercase() {
            match lower {
                'ß' => "ss".chars().for_each(&mut emit),
                'æ' => "ae".chars().for_each(&mut emit),
                'œ' => "oe".chars().for_each(&mut emit),
                'ø' => emit('o'),
                'đ' | 'ð' => emit('d'),
                'ł' => emit('l'),
                'ħ' => emit('h'),
                'ı' => emit('i'),
                'ς' => emit('σ'),
                '‘' | '’' | 'ʼ' => emit('\''),
                '“' | '”' | '„' => emit('"'),
                '\u{2010}'..='\u{2014}' | '\u{2212}' => emit('-'),
                _ if is_ignorable(lower) => {}
                _ => emit(lower),
            }
        }
    });
}

/// Accents, optional vowel points and invisible marks. Signs that make a different letter, as in Devanagari, Thai
/// and Japanese, stay.
fn is_ignorable(character: char) -> bool {
    matches!(character,
        '\u{00AD}' | '\u{0300}'..='\u{036F}' | '\u{0591}'..='\u{05BD}' | '\u{05BF}' | '\u{05C1}'..='\u{05C2}'
        | '\u{05C7}' | '\u{0640}' | '\u{064B}'..='\u{065F}' | '\u{0670}' | '\u{1AB0}'..='\u{1AFF}'
        | '\u{1DC0}'..='\u{1DFF}' | '\u{200B}'..='\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{2060}'..='\u{2069}'
        | '\u{FE00}'..='\u{FE0F}' | '\u{FE20}'..='\u{FE2F}' | '\u{FEFF}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_word_fold_alike() {
        for (one, other) in [
            ("Conceição ARAÚJO", "conceicao araujo"),
            ("Zoe\u{308} Mu\u{308}ller", "ZOË MÜLLER"),
            ("Straße", "STRASSE"),
            ("ΟΔΌΣ", "οδος"),
            ("İstanbul ılık", "istanbul ilik"),
            ("Łódź", "lodz"),
            ("it’s", "it's"),
            ("ｶﾞ", "ガ"),
            ("Ёлка", "елка"),
            ("\u{110B}\u{1175}\u{11AF}\u{1100}\u{1175}", "일기"),
            ("ก\u{0E48}\u{0E38}", "ก\u{0E38}\u{0E48}"),
        ] {
            assert_eq!(fold(one), fold(other));
        }
        assert_ne!(fold("か"), fold("が"));
        assert!(!fold("한").contains(&fold("하")));
    }

    /// Letters, marks of many combining classes, jamo of every kind, and characters that NFC replaces.
    fn random_text(random: &mut fastrand::Rng) -> String {
        let ranges = [
            'A'..='z',
            '\u{C0}'..='\u{17F}',
            '\u{300}'..='\u{3FF}',
            '\u{591}'..='\u{670}',
            '\u{915}'..='\u{DDF}',
            '\u{E30}'..='\u{FBC}',
            '\u{1100}'..='\u{1112}',
            '\u{1161}'..='\u{1175}',
            '\u{11A8}'..='\u{11C2}',
            '\u{1E00}'..='\u{2015}',
            '\u{304B}'..='\u{3060}',
            '\u{3099}'..='\u{309A}',
            '\u{3131}'..='\u{3163}',
            '\u{AC00}'..='\u{AC40}',
            '\u{F900}'..='\u{FB4F}',
            '\0'..=char::MAX,
        ];
        let length = random.usize(..12);
        let mut character = || {
            let range = ranges[random.usize(..ranges.len())].clone();
            random.char(range)
        };
        (0..length).map(|_| character()).collect()
    }

    #[test]
    fn canonically_equal_texts_fold_to_what_the_composed_characters_do() {
        let mut random = fastrand::Rng::with_seed(12);
        for _ in 0..20_000 {
            let text = random_text(&mut random);
            let (composed, decomposed): (String, String) = (text.nfc().collect(), text.nfd().collect());
            let mut expected = String::new();
            composed.chars().for_each(|character| fold_char(character, |piece| expected.push(piece)));
            for spelling in [&text, &composed, &decomposed] {
                assert_eq!(fold(spelling), expected, "{spelling:?}");
                assert_eq!(nfc(spelling), composed);
                let marked = format!("{spelling}X{spelling}");
                assert_eq!(unfolded_offset(&marked, expected.len()), spelling.len(), "{spelling:?}");
            }
            assert_eq!(fold_name(&expected), fold_name(&text), "{text:?}");
        }
    }

    #[test]
    fn folded_offsets_map_back_to_their_character() {
        let alphabet: Vec<char> = "aZ é\u{301}ßﬁ한🙂İ’".chars().collect();
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let mut word =
                || (0..random.usize(..40)).map(|_| alphabet[random.usize(..alphabet.len())]).collect();
            let (before, after): (String, String) = (word(), word());
            let text = format!("{before}X{after}");
            assert_eq!(unfolded_offset(&text, fold(&before).len()), before.len(), "{text}");
        }
    }
}
