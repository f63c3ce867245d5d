//! Text between Rust's UTF-8 and the database's encoding. Neither way can fail, since that would fail a write to a
//! source, or an answer that only names a unit or a town.

use std::borrow::Cow;
use std::cell::OnceCell;

use pgrx::pg_sys::{self, Oid};
use sonde_ground::names;

const UTF8: i32 = pg_sys::pg_enc::PG_UTF8 as i32;
const SQL_ASCII: i32 = pg_sys::pg_enc::PG_SQL_ASCII as i32;
/// A byte that is no character of Unicode's is kept as this private one plus the byte, so that it can be given back.
const STRAY_BYTES: u32 = 0x10_FF00;
/// PostgreSQL's MAX_CONVERSION_GROWTH.
const MOST_GROWTH: usize = 4;

thread_local! {
    /// To UTF-8, and from it.
    static CONVERTERS: OnceCell<[Oid; 2]> = const { OnceCell::new() };
}

pub fn of_database() -> i32 {
    unsafe { pg_sys::GetDatabaseEncoding() }
}

/// None unless all of it can be converted.
fn converted(bytes: &[u8], from: i32, to: i32) -> Option<Vec<u8>> {
    let own = of_database();
    if own == SQL_ASCII {
        return Some(bytes.into());
    }
    let find = || [(own, UTF8), (UTF8, own)].map(|(from, to)| unsafe { pg_sys::FindDefaultConversionProc(from, to) });
    let converter = CONVERTERS.with(|converters| converters.get_or_init(find)[usize::from(from == UTF8)]);
    (converter != Oid::INVALID).then_some(())?;
    let mut result = vec![0; bytes.len() * MOST_GROWTH + 1];
    let (source, length, room) = (bytes.as_ptr().cast_mut(), bytes.len() as i32, i32::try_from(result.len()).ok()?);
    let done = unsafe {
        pg_sys::pg_do_encoding_conversion_buf(converter, from, to, source, length, result.as_mut_ptr(), room, true)
    };
    result.truncate(result.iter().position(|byte| *byte == 0)?);
    (done == length).then_some(result)
}

/// EUC_JP has two codes for some characters, and only one of them would come back.
fn reversibly_decoded(bytes: &[u8]) -> Option<String> {
    let text = String::from_utf8(converted(bytes, of_database(), UTF8)?).ok()?;
    (converted(text.as_bytes(), UTF8, of_database())? == bytes).then_some(text)
}

/// SQL_ASCII says nothing of what its bytes mean, and they are taken for UTF-8 where they can be.
#[inline]
pub(super) fn decoded(bytes: &[u8]) -> Cow<'_, str> {
    if bytes.is_ascii() || is_utf8() {
        return String::from_utf8_lossy(bytes);
    }
    reversibly_decoded(bytes).unwrap_or_else(|| decoded_in_pieces(bytes)).into()
}

fn decoded_in_pieces(mut rest: &[u8]) -> String {
    let kept = |byte: &u8| char::from_u32(STRAY_BYTES + u32::from(*byte)).expect("it is a private character");
    let mut text = String::new();
    while !rest.is_empty() {
        let encoding = if of_database() == SQL_ASCII { UTF8 } else { of_database() };
        let length = unsafe { pg_sys::pg_encoding_mblen(encoding, rest.as_ptr().cast()) } as usize;
        let letter = rest.get(..length).and_then(reversibly_decoded);
        let length = if letter.is_none() && encoding == UTF8 { 1 } else { length.min(rest.len()) };
        text += &letter.unwrap_or_else(|| rest[..length].iter().map(kept).collect());
        rest = &rest[length..];
    }
    text
}

pub fn is_utf8() -> bool {
    of_database() == UTF8
}

/// What some text would be after it had been stored and read again.
pub fn as_stored(text: &str) -> String {
    decoded(&encoded(text)).into()
}

/// Some text of ours as pgrx gives it back from an error, since it takes every message for UTF-8.
pub(super) fn as_caught(text: &str) -> String {
    String::from_utf8_lossy(&encoded(text)).into()
}

/// Whether what pgrx makes of a message can be invalid in this database.
pub(super) fn mangles_messages() -> bool {
    ![UTF8, SQL_ASCII].contains(&of_database())
}

/// A character that the database cannot hold is spelt in ASCII.
#[inline]
pub(super) fn encoded(text: &str) -> Cow<'_, [u8]> {
    if text.is_ascii() || is_utf8() {
        return text.as_bytes().into();
    }
    let whole = Some(text).filter(|text| !text.chars().any(|letter| stray_byte(letter).is_some()));
    let whole = whole.and_then(|text| converted(text.as_bytes(), UTF8, of_database()));
    whole.unwrap_or_else(|| encoded_in_pieces(text)).into()
}

fn stray_byte(letter: char) -> Option<u8> {
    Some(u32::from(letter).checked_sub(STRAY_BYTES)? as u8).filter(|byte| !byte.is_ascii())
}

fn encoded_in_pieces(text: &str) -> Vec<u8> {
    let piece = |letter: char| {
        let held = || converted(letter.encode_utf8(&mut [0; 4]).as_bytes(), UTF8, of_database());
        stray_byte(letter).map(|byte| vec![byte]).or_else(held).unwrap_or_else(|| names::in_ascii(letter).into())
    };
    let bytes: Vec<u8> = text.chars().flat_map(piece).collect();
    // Those private characters can also come from an escape in JSON, and need not add up to valid text.
    if unsafe { pg_sys::pg_verifymbstr(bytes.as_ptr().cast(), bytes.len() as i32, true) } {
        bytes
    } else {
        text.chars().map(names::in_ascii).collect::<String>().into()
    }
}
