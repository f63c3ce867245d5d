//! A question as words, numbers, dates and signs.

use std::ops::Range;

use sonde_ground::names;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Word,
    Number(f64),
    /// "3rd" or "third".
    Ordinal(u32),
    /// "1990s", or "90s".
    Decade(i32),
    /// Year, month and day, not yet checked.
    Date(i32, u32, u32),
    /// "03/04/2010": day and month in either order, and the year.
    SlashedDate(u32, u32, i32),
    /// "2010-03", which may also be the years 2010 to 2015 as "2010-15".
    YearAndTwoDigits(i32, u32),
    /// The second of the day, and whether seconds were written.
    Clock(u32, bool),
    Sign(char),
}

#[derive(Clone, Debug)]
pub struct Token {
    pub shape: Shape,
    /// In lower-case ASCII.
    pub text: String,
    pub range: Range<usize>,
}

impl Token {
    pub fn is(&self, words: &str) -> bool {
        words.split('|').any(|word| word == self.text)
    }

    pub fn number(&self) -> Option<f64> {
        if let Shape::Number(number) = self.shape { Some(number) } else { None }
    }

    pub fn whole(&self) -> Option<u32> {
        self.number().filter(|number| number.fract() == 0.0 && (0.0..=1e9).contains(number)).map(|number| number as u32)
    }

    /// Four digits that could well be a year.
    pub fn year(&self) -> Option<i32> {
        self.whole().filter(|year| self.range.len() == 4 && (1600..2400).contains(year)).map(|year| year as i32)
    }
}

const NUMBERS: [&str; 20] = [
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
    "thirteen",
    "fourteen",
    "fifteen",
    "sixteen",
    "seventeen",
    "eighteen",
    "nineteen",
];
const TENS: [&str; 9] = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety", "hundred"];
const ORDINALS: [&str; 20] = [
    "first",
    "second",
    "third",
    "fourth",
    "fifth",
    "sixth",
    "seventh",
    "eighth",
    "ninth",
    "tenth",
    "eleventh",
    "twelfth",
    "thirteenth",
    "fourteenth",
    "fifteenth",
    "sixteenth",
    "seventeenth",
    "eighteenth",
    "nineteenth",
    "twentieth",
];
const DECADES: [&str; 8] =
    ["twenties", "thirties", "forties", "fifties", "sixties", "seventies", "eighties", "nineties"];

fn word_shape(word: &str) -> Shape {
    let position = |words: &[&str]| words.iter().position(|known| *known == word);
    (position(&NUMBERS).map(|n| Shape::Number(n as f64)))
        .or(position(&TENS).map(|n| Shape::Number((n + 2) as f64 * 10.0)))
        .or(position(&ORDINALS).map(|n| Shape::Ordinal(n as u32 + 1)))
        .or(position(&DECADES).map(|n| Shape::Decade((n as i32 + 2) * 10)))
        .unwrap_or(Shape::Word)
}

/// Matches a pattern in which each digit stands for a run of up to so many digits, and gives those runs.
fn digit_groups(text: &str, pattern: &str) -> Option<(Vec<u32>, usize)> {
    let (mut groups, mut at) = (Vec::new(), 0);
    for wanted in pattern.chars() {
        match wanted.to_digit(10) {
            Some(most) => {
                let length = text[at..].bytes().take_while(u8::is_ascii_digit).count();
                (length >= if most == 4 { 4 } else { 1 } && length <= most as usize).then_some(())?;
                groups.push(text[at..at + length].parse().ok()?);
                at += length;
            }
            None => at += text[at..].starts_with(wanted).then_some(1)?,
        }
    }
    Some((groups, at))
}

fn dated(text: &str) -> Option<(Shape, usize)> {
    let matching = |patterns: &[&str]| patterns.iter().find_map(|pattern| digit_groups(text, pattern));
    if let Some((g, length)) = matching(&["4-2-2", "4/2/2", "4.2.2"]) {
        let joins_time = text[length..].starts_with('T') && digit_groups(&text[length + 1..], "2:2").is_some();
        return Some((Shape::Date(g[0] as i32, g[1], g[2]), length + usize::from(joins_time)));
    }
    if let Some((g, length)) = matching(&["2:2:2", "2:2"]) {
        let fraction =
            digit_groups(&text[length..], ".6").filter(|(zeros, _)| zeros[0] == 0).map_or(0, |(_, length)| length);
        let (minute, second) = (g[1], g.get(2).copied().unwrap_or(0));
        let clock = if minute < 60 && second < 60 { g[0] * 3600 + minute * 60 + second } else { u32::MAX };
        return Some((Shape::Clock(clock, g.len() == 3), length + fraction));
    }
    (matching(&["2.2.4"]).map(|(g, length)| (Shape::Date(g[2] as i32, g[1], g[0]), length)))
        .or(matching(&["2/2/4", "2-2-4"]).map(|(g, length)| (Shape::SlashedDate(g[0], g[1], g[2] as i32), length)))
        .or(matching(&["4-2", "4/2"]).map(|(g, length)| (Shape::YearAndTwoDigits(g[0] as i32, g[1]), length)))
        .or(matching(&["2/4"]).map(|(g, length)| (Shape::YearAndTwoDigits(g[1] as i32, g[0]), length)))
}

fn numeric(text: &str) -> (Shape, usize) {
    let digits = |from: usize| text.get(from..).map_or(0, |rest| rest.bytes().take_while(u8::is_ascii_digit).count());
    let whole = digits(0);
    let after = text[whole..].to_ascii_lowercase();
    let suffix =
        |suffix: &&str| after.strip_prefix(*suffix).is_some_and(|rest| !rest.starts_with(char::is_alphanumeric));
    if let Ok(number) = text[..whole].parse::<u32>() {
        if ["st", "nd", "rd", "th"].iter().any(suffix) {
            return (Shape::Ordinal(number), whole + 2);
        }
        if let Some(s) =
            ["s", "'s", "’s"].into_iter().find(suffix).filter(|_| number % 10 == 0 && [2, 4].contains(&whole))
        {
            return (Shape::Decade(number as i32), whole + s.len());
        }
    }
    let mut end = whole;
    while (1..=3).contains(&whole)
        && !text.starts_with('0')
        && text[end..].starts_with([',', '\''])
        && digits(end + 1) == 3
    {
        end += 4;
    }
    let mut written = text[..end].replace([',', '\''], "");
    let is_decimal_comma = end <= 3 && text[end..].starts_with(',') && (digits(end + 1) <= 2 || written == "0");
    if (text[end..].starts_with('.') || is_decimal_comma) && digits(end + 1) > 0 {
        written = format!("{written}.{}", &text[end + 1..][..digits(end + 1)]);
        end += 1 + digits(end + 1);
    }
    let exponent = end + 1 + usize::from(text.get(end + 1..).is_some_and(|rest| rest.starts_with(['-', '+'])));
    if text[end..].starts_with(['e', 'E']) && (1..=2).contains(&digits(exponent)) && !text[end..].starts_with("E-") {
        written += &text[end..exponent + digits(exponent)];
        end = exponent + digits(exponent);
    }
    (written.parse().ok().filter(|number: &f64| number.is_finite()).map_or(Shape::Word, Shape::Number), end)
}

/// The length of a note on how to lay the answer out, which changes no row.
fn formatting_note(text: &str) -> Option<usize> {
    let starts = |text: &str| {
        let heads = ["output format", "answer format", "format:"];
        heads.iter().any(|head| text.get(..head.len()).is_some_and(|start| start.eq_ignore_ascii_case(head)))
    };
    if !text.starts_with('(') {
        return starts(text).then(|| text.find('\n').unwrap_or(text.len()));
    }
    let mut depth = 0;
    let closes = |letter: char| {
        depth += i32::from(letter == '(') - i32::from(letter == ')');
        depth == 0
    };
    starts(text[1..].trim_start()).then(|| text.find(closes).map_or(text.len(), |at| at + 1))
}

fn plain_sign(sign: char) -> char {
    match sign {
        '–' | '—' | '−' | '‐' | '‑' => '-',
        '’' | '‘' | '`' | '´' => '\'',
        '“' | '”' | '„' | '«' | '»' => '"',
        '？' => '?',
        other => other,
    }
}

pub fn tokens(question: &str) -> Vec<Token> {
    let mut tokens: Vec<Token> = Vec::new();
    let mut at = 0;
    while let Some(first) = question[at..].chars().next() {
        let rest = &question[at..];
        let is_invisible = first.is_whitespace() || ['\u{feff}', '\u{200b}'].contains(&first);
        if let Some(skipped) = is_invisible.then(|| first.len_utf8()).or_else(|| formatting_note(rest)) {
            at += skipped;
            continue;
        }
        let is_letter = |letter: char| {
            letter.is_alphanumeric() && letter != 'º' || letter == '_' || ('\u{300}'..'\u{370}').contains(&letter)
        };
        let word = rest.find(|letter| !is_letter(letter)).unwrap_or(rest.len());
        let is_number = first.is_ascii_digit()
            || first == '.'
                && rest[1..].starts_with(|next: char| next.is_ascii_digit())
                && question[..at].ends_with(' ');
        let (shape, length) = match first {
            _ if is_number && !rest[..word].contains('_') => dated(rest).unwrap_or_else(|| numeric(rest)),
            _ if word > 0 => (word_shape(&rest[..word].to_lowercase()), word),
            '°' | 'º' | '℃' | '℉' | '%' => (Shape::Word, first.len_utf8()),
            sign => (Shape::Sign(plain_sign(sign)), sign.len_utf8()),
        };
        let text = if let Shape::Sign(sign) = shape { sign.into() } else { names::key(&rest[..length]) };
        push(&mut tokens, Token { shape, text, range: at..at + length }, question);
        at += length;
    }
    count_hours(&mut tokens);
    spell_out_not(&mut tokens);
    tokens
}

/// "Didn't" is "did not".
fn spell_out_not(tokens: &mut Vec<Token>) {
    for at in (0..tokens.len().saturating_sub(2)).rev() {
        if tokens[at].is("didn|doesn|don|isn|wasn|weren|aren|hasn|haven|hadn")
            && tokens[at + 1].is("'")
            && tokens[at + 2].is("t")
        {
            tokens.remove(at + 1);
            tokens[at].text.pop();
            tokens[at].range.end -= 1;
            (tokens[at + 1].text, tokens[at + 1].range.start) = ("not".into(), tokens[at].range.end);
        }
    }
}

/// "Half an hour" is 30 minutes, and the "an" of "for an hour" is 1.
fn count_hours(tokens: &mut Vec<Token>) {
    for at in (1..tokens.len().saturating_sub(1)).rev() {
        let is_hour = tokens[at + 1].is("hour");
        if tokens[at].is("an") && is_hour && tokens[at - 1].is("half") && !(at > 1 && tokens[at - 2].is("last|past")) {
            (tokens[at - 1].shape, tokens[at + 1].text) = (Shape::Number(30.0), "minutes".into());
            tokens.remove(at);
        } else if tokens[at].is("a|an")
            && (tokens[at - 1].is("than|least") && tokens[at + 1].is("minute|hour|day|week")
                || tokens[at + 1].is("hour|minute") && tokens[at - 1].is("for|over|within|in"))
            && !tokens.get(at + 2).is_some_and(|next| next.is("ago|earlier|before"))
        {
            tokens[at].shape = Shape::Number(1.0);
        }
    }
}

/// Adds a token, joining "-" and "5", or "twenty" and "one".
fn push(tokens: &mut Vec<Token>, token: Token, question: &str) {
    let is_written_out = |token: &Token| question[token.range.clone()].starts_with(char::is_alphabetic);
    let tens = |token: &Token| {
        token.whole().filter(|tens| is_written_out(token) && (20..100).contains(tens) && tens % 10 == 0)
    };
    let (taken, shape) = match (&tokens[..], token.shape) {
        ([earlier @ .., sign], Shape::Number(number))
            if sign.is("-|minus") && (sign.range.end == token.range.start || sign.is("minus")) =>
        {
            let is_dash = |before: &Token| {
                before.year().is_some()
                    || before.range.end == sign.range.start && !matches!(before.shape, Shape::Sign(_))
            };
            if earlier.last().is_some_and(is_dash) || token.year().is_some() {
                (0, token.shape)
            } else {
                (1, Shape::Number(-number))
            }
        }
        _ => (0, token.shape),
    };
    let hyphen = usize::from(tokens.last().is_some_and(|last| last.is("-")));
    let ten = tokens.len().checked_sub(1 + hyphen).and_then(|at| tens(&tokens[at])).filter(|_| is_written_out(&token));
    let (taken, shape) = match (ten, token.shape) {
        (Some(ten), Shape::Number(one @ 1.0..=9.0)) => (1 + hyphen, Shape::Number(f64::from(ten) + one)),
        (Some(ten), Shape::Ordinal(one @ 1..=9)) => (1 + hyphen, Shape::Ordinal(ten + one)),
        _ => (taken, shape),
    };
    let start = tokens.drain(tokens.len() - taken..).next().map_or(token.range.start, |first| first.range.start);
    let range = start..token.range.end;
    let text = if taken > 0 { names::key(&question[range.clone()]) } else { token.text };
    tokens.push(Token { shape, text, range });
}

#[cfg(test)]
mod tests {
    use super::Shape::*;
    use super::*;

    fn shapes(text: &str) -> Vec<Shape> {
        tokens(text).into_iter().map(|token| token.shape).collect()
    }

    #[test]
    fn numbers_are_read_as_people_write_them() {
        assert_eq!(
            shapes("-2.5 1,000 2,5 .5 1e-3 twenty-one minus 4"),
            [-2.5, 1000.0, 2.5, 0.5, 0.001, 21.0, -4.0].map(Number)
        );
        assert_eq!(shapes("2010-2015"), [Number(2010.0), Sign('-'), Number(2015.0)]);
        assert_eq!(shapes("<-5°C"), [Sign('<'), Number(-5.0), Word, Word]);
        assert_eq!(shapes("21st 1990s 933_up"), [Ordinal(21), Decade(1990), Word]);
    }

    #[test]
    fn dates_and_times_are_one_token_each() {
        assert_eq!(
            shapes("2010-03-04T05:06 4.3.2010"),
            [Date(2010, 3, 4), Clock(5 * 3600 + 360, false), Date(2010, 3, 4)]
        );
    }

    #[test]
    fn only_the_formatting_note_is_dropped() {
        assert_eq!(shapes("a (Output format: x (y)) b"), [Word, Word]);
    }
}
