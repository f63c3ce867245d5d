//! The table that a file goes into by default.

use std::path::Path;

use crate::server::identifier;

/// PostgreSQL's limit on the bytes of a name.
const LONGEST_NAME: usize = 63;

/// A file's name without its dates, so that a file a year makes one table. Each level or member gets its own.
pub fn table_for(path: &Path, selections: &[(String, String)]) -> String {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
    let mut is_in_date = false;
    let is_kept = |word: &&str| {
        let is_number = word.bytes().all(|byte| byte.is_ascii_digit());
        let starts_a_date =
            [4, 6, 8].contains(&word.len()) && ["18", "19", "20", "21"].iter().any(|c| word.starts_with(c));
        is_in_date = is_number && (starts_a_date || is_in_date && word.len() <= 2);
        !is_in_date
    };
    let words = stem.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    let selected = selections.iter().map(|(name, value)| format!("{name}_{value}").to_lowercase());
    let name = words.filter(is_kept).map(String::from).chain(selected).collect::<Vec<_>>().join("_");
    identifier(if name.is_empty() { "climate" } else { &name[..name.floor_char_boundary(LONGEST_NAME)] })
}
