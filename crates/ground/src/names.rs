//! Names match whatever their case, accents and separators: `"Boiler Temp"`, `boiler_temp` and "boiler temperature".

use sonde_error::listed;

/// The words of a name, in lower-case ASCII. Capitals and digits start new words.
pub fn words(name: &str) -> Vec<String> {
    let plain =
        name.replace(['°', 'º'], " deg ").replace('%', " percent ").replace('℃', " deg c").replace('℉', " deg f");
    let mut words: Vec<String> = Vec::new();
    let mut previous = ' ';
    for letter in deunicode::deunicode(&plain).chars() {
        if letter.is_ascii_alphanumeric() {
            let continues = previous.is_ascii_alphanumeric()
                && previous.is_ascii_digit() == letter.is_ascii_digit()
                && !(previous.is_ascii_lowercase() && letter.is_ascii_uppercase());
            match words.last_mut() {
                Some(word) if continues => word.push(letter.to_ascii_lowercase()),
                _ => words.push(letter.to_ascii_lowercase().into()),
            }
        }
        previous = letter;
    }
    words
}

/// A spelling for a database whose encoding lacks a letter. A name keeps its key, and since no quote, backslash or
/// angle bracket comes of it, SQL, JSON and SVG keep their meaning.
pub fn in_ascii(letter: char) -> String {
    let harmless = |letter: char| match letter {
        '\'' | '"' => '`',
        _ if letter.is_ascii_alphanumeric() || " -./()".contains(letter) => letter,
        _ => '?',
    };
    match letter {
        _ if letter.is_ascii() => letter.into(),
        '°' | 'º' => "deg".into(),
        '▁'..='█' => ["_", ".", ",", "-", "~", "=", "*", "#"][letter as usize - '▁' as usize].into(),
        _ => deunicode::deunicode_char(letter).unwrap_or("?").chars().map(harmless).collect(),
    }
}

/// Adds a word to a key. Only numbers are kept apart, so that "sensor 1.1" is not "sensor 11".
pub fn extend_key(key: &mut String, word: &str) {
    if key.ends_with(|last: char| last.is_ascii_digit()) && word.starts_with(|first: char| first.is_ascii_digit()) {
        key.push('.');
    }
    key.push_str(match word {
        "temperature" | "temperatures" | "temps" => "temp",
        word => word,
    });
}

pub fn key_of<T: AsRef<str>>(words: &[T]) -> String {
    words.iter().fold(String::new(), |mut key, word| {
        extend_key(&mut key, word.as_ref());
        key
    })
}

/// What all spellings of a name have in common.
pub fn key(name: &str) -> String {
    // Most names are one plain word.
    if name.bytes().all(|letter| letter.is_ascii_lowercase()) {
        return key_of(&[name]);
    }
    key_of(&words(name))
}

/// "Did you mean ...?", if any name is close to what was written.
pub fn did_you_mean<'a>(written: &str, names: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let wanted = key(written);
    let likeness = |name: &str| {
        let name = key(name);
        let within = wanted.len() >= 3 && name.len() >= 3 && (name.contains(&wanted) || wanted.contains(&name));
        strsim::normalized_damerau_levenshtein(&wanted, &name).max(if within { 0.7 } else { 0.0 })
    };
    let mut near: Vec<(f64, &str)> =
        names.into_iter().map(|name| (likeness(name), name)).filter(|near| near.0 >= 0.6).collect();
    near.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
    near.dedup();
    (!near.is_empty())
        .then(|| format!("Did you mean {}?", listed(near.iter().take(4).map(|(_, name)| format!("\"{name}\"")), "or")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_share_a_key() {
        for name in ["Boiler Temp", "boiler_temp", "boilerTemp", "BOILER-TEMPERATURE"] {
            assert_eq!(key(name), "boilertemp");
        }
        assert_eq!(key("Zürich"), key("zurich"));
        assert_eq!(key("MJ/m²"), key("mj/m2"));
        assert_ne!(key("sensor 1.1"), key("sensor 11"));
    }
}
