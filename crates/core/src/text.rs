//! Text folding, so that every search ignores case and accents in the same way.

use unicode_normalization::char::decompose_compatible;

/// Lower-cases, drops accents and invisible marks, and evens out quotes, dashes and spaces.
///
/// Folding works character by character, so the fold of a substring is a substring of the fold.
pub fn fold(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    fold_into(text, &mut folded);
    folded
}

pub fn fold_into(mut text: &str, folded: &mut String) {
    loop {
        let (ascii, rest) = text.split_at(ascii_prefix_len(text));
        let start = folded.len();
        folded.push_str(ascii);
        folded[start..].make_ascii_lowercase();
        let mut characters = rest.chars();
        let Some(character) = characters.next() else { return };
        fold_char(character, |piece| folded.push(piece));
        text = characters.as_str();
    }
}

/// The byte offset in `text` of the character that became byte `folded_offset` of its fold.
pub fn unfolded_offset(text: &str, folded_offset: usize) -> usize {
    let (mut offset, mut folded_len) = (0, 0);
    loop {
        let ascii = ascii_prefix_len(&text[offset..]);
        if folded_len + ascii > folded_offset {
            return offset + folded_offset - folded_len;
        }
        offset += ascii;
        folded_len += ascii;
        let Some(character) = text[offset..].chars().next() else { return offset };
        fold_char(character, |piece| folded_len += piece.len_utf8());
        if folded_len > folded_offset {
            return offset;
        }
        offset += character.len_utf8();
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
        ] {
            assert_eq!(fold(one), fold(other));
        }
        assert_ne!(fold("か"), fold("が"));
        assert!(!fold("한").contains(&fold("하")));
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
