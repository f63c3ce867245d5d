//! A block of SQL as statements, each with what it is shown to print.

pub struct Statement {
    pub sql: String,
    /// Comments under it that start with two spaces: a row each, with ` | ` between columns, or an error as psql
    /// prints it. `...` stands for the rest of a line.
    pub shown: Vec<String>,
}

pub fn split(block: &str) -> Vec<Statement> {
    let (mut statements, mut sql, mut rest): (Vec<Statement>, _, _) = (Vec::new(), String::new(), block);
    let end = |sql: &mut String, statements: &mut Vec<Statement>| {
        let sql = std::mem::take(sql).trim().to_string();
        statements.extend((!sql.is_empty()).then(|| Statement { sql, shown: Vec::new() }));
    };
    while let Some(first) = rest.chars().next() {
        let mut pairs = [("--", "\n"), ("'", "'"), ("\"", "\""), ("$$", "$$")].into_iter();
        let length = match pairs.find(|(open, _)| rest.starts_with(open)) {
            Some((open, close)) => {
                rest[open.len()..].find(close).map_or(rest.len(), |at| open.len() + at + close.len())
            }
            None => first.len_utf8(),
        };
        let (piece, after) = rest.split_at(length);
        match (piece.strip_prefix("--  "), statements.last_mut()) {
            (Some(line), Some(last)) if sql.trim().is_empty() => last.shown.push(line.trim_end().into()),
            _ if piece.starts_with("--") => sql.push('\n'),
            _ if piece == ";" => end(&mut sql, &mut statements),
            _ => sql.push_str(piece),
        }
        rest = after;
    }
    end(&mut sql, &mut statements);
    statements
}
