//! Turns text into search terms. It splits identifiers, stems words and drops stop words.

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

const STOP_WORDS: &str = "a about after all also an and any are as at be because been before but by can could did do \
    does for from had has have how i if in into is it its may must no not of on only or our should so than that the \
    their them then there these they this to was we were what when where which while who why will with would you your";

/// The longest word that is indexed. Longer ones are hashes or data.
const MAX_WORD_BYTES: usize = 64;

pub fn is_stop_word(word: &str) -> bool {
    static WORDS: std::sync::LazyLock<rustc_hash::FxHashSet<&str>> =
        std::sync::LazyLock::new(|| STOP_WORDS.split(' ').collect());
    WORDS.contains(word)
}

/// Whether a character is Thai, Lao, Myanmar, Khmer, kana, Han or Hangul, where spaces do not mark the words.
fn is_unspaced(c: char) -> bool {
    matches!(c as u32, 0xe00..=0xeff | 0x1000..=0x109f | 0x1780..=0x17ff | 0x3040..=0x9fff | 0xac00..=0xd7af | 0x20000..=0x3ffff)
}

/// Splits a word in camel case. For example, `parseHTTPDate2` gives `parse`, `HTTP` and `Date2`.
fn camel_case_parts(word: &str) -> Vec<&str> {
    let chars: Vec<_> = word.char_indices().collect();
    let starts_hump = |at: &usize| {
        let (before, here, after) = (chars[at - 1].1, chars[*at].1, chars.get(at + 1).map(|next| next.1));
        let ends_acronym = after.is_some_and(|c| c.is_lowercase() && (c != 's' || at + 2 < chars.len()));
        is_unspaced(before) != is_unspaced(here) || here.is_uppercase() && (!before.is_uppercase() || ends_acronym)
    };
    let mut start = 0;
    let ends = (1..chars.len()).filter(starts_hump).map(|at| chars[at].0).chain([word.len()]);
    ends.map(|end| &word[std::mem::replace(&mut start, end)..end]).collect()
}

/// Calls `visit` with each term and the word that it came from. An identifier gives itself and its parts.
pub fn terms(text: &str, mut visit: impl FnMut(&str, &str)) {
    let stemmer = Stemmer::create(Algorithm::English);
    let text = if text.is_ascii() { std::borrow::Cow::from(text) } else { text.nfkc().collect::<String>().into() };
    let mut add = |word: &str| {
        if word.starts_with(is_unspaced) {
            // Indexing single characters and pairs finds a word of any length without a dictionary.
            let bounds: Vec<_> = word.char_indices().map(|(at, _)| at).chain([word.len()]).collect();
            let pairs = bounds.windows(3).map(|run| &word[run[0]..run[2]]);
            let singles = bounds.windows(2).map(|run| &word[run[0]..run[1]]).filter(|_| bounds.len() == 2);
            return pairs.chain(singles).for_each(|term| visit(term, word));
        }
        let lower = word.to_lowercase();
        if (2..=MAX_WORD_BYTES).contains(&lower.len()) && !is_stop_word(&lower) {
            visit(&stemmer.stem(&lower), word);
        }
    };
    let is_in_word = |c: char| c.is_alphanumeric() || c == '_' || !c.is_ascii() && is_combining_mark(c);
    for word in text.split(|c| !is_in_word(c)).filter(|word| !word.is_empty()) {
        if word.bytes().skip(1).all(|byte| byte.is_ascii_lowercase()) {
            add(word);
            continue;
        }
        let parts: Vec<_> = word.split('_').filter(|part| !part.is_empty()).flat_map(camel_case_parts).collect();
        for part in parts.iter() {
            add(part);
        }
        if parts.len() > 1 && !word.contains(is_unspaced) {
            add(&parts.concat());
        }
    }
}

#[cfg(test)]
mod tests {
    fn terms(text: &str) -> String {
        let mut found = Vec::new();
        super::terms(text, |term, _| found.push(term.to_owned()));
        found.join(" ")
    }

    #[test]
    fn identifiers_are_split_and_words_are_stemmed() {
        assert_eq!(terms("the parseHTTPDate of rounding"), "pars http date parsehttpd round");
        assert_eq!(terms("parse_http_date, rounded"), "pars http date parsehttpd round");
        assert_eq!(terms("src/line-items.ts URLs"), "src line item ts url");
    }

    #[test]
    fn any_script_gives_terms() {
        assert_eq!(terms("請求書のAPI"), "請求 求書 書の api");
        assert_eq!(terms("Округление cafe\u{301}"), terms("округление café"));
    }
}
