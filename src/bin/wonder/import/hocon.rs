//! Reads a HOCON file, with its substitutions and the local files that it includes.
//!
//! The parser's own loader would read an included file of any size, so includes are followed here.

use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail, ensure};
use bevy_wonder::{Printable, bounded::SizeLimit};
use hocon_rs::{
    Config, Error,
    parser::{HoconParser, read::StrRead},
    raw::{
        concat::Concat,
        field::ObjectField,
        include::{Inclusion, Location},
        raw_object::RawObject,
        raw_value::RawValue,
    },
};
use serde_json::Value;
use url::Url;

const MAX_INCLUDE_DEPTH: usize = 64;

pub fn read(path: &Path) -> anyhow::Result<Value> {
    let resolved = Config::from(load(path, &[])?).resolve();
    resolved.map_err(|error| anyhow!("{}: {}", path.display(), Printable(&explain(&error))))
}

/// Parses a file and all that it includes. `including` has the files that led to this one.
fn load(path: &Path, including: &[PathBuf]) -> anyhow::Result<RawObject> {
    let file = path.display();
    let unreadable = || format!("cannot read {file}");
    let mut object = parse(&read_text(path)?).map_err(|error| anyhow!("{file}{error}"))?;
    let real_path = path.canonicalize().with_context(unreadable)?;
    ensure!(
        !including.contains(&real_path),
        "Circular include: {file} includes itself"
    );
    ensure!(
        including.len() <= MAX_INCLUDE_DEPTH,
        "includes can nest at most {MAX_INCLUDE_DEPTH} deep"
    );
    let chain = [including, &[real_path]].concat();
    visit_object(&mut object, &mut |inclusion| {
        let included = include(inclusion, &chain)
            .with_context(|| format!("{file}: `{}`", Printable(&inclusion.to_string())))?;
        inclusion.val = included.map(Box::new);
        Ok(())
    })?;
    Ok(object)
}

fn read_text(path: &Path) -> anyhow::Result<String> {
    let (file, limit) = (path.display(), SizeLimit::CONFIG);
    let bytes = match limit.read(path) {
        Err(error) if error.kind() == std::io::ErrorKind::FileTooLarge => {
            bail!("{file} has over {} bytes", limit.bytes())
        }
        read => read.with_context(|| format!("cannot read {file}"))?,
    };
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(!malformed, "{file} is not UTF-8: save it as UTF-8");
    ensure!(
        text.trim_end().contains('\n') || !text.trim_end().contains('\r'),
        "{file} ends its lines with CR alone: save it with LF or CRLF"
    );
    Ok(text.into_owned())
}

/// The contents of the files that an `include` names, or `None` if it is optional and there are
/// none.
fn include(inclusion: &Inclusion, chain: &[PathBuf]) -> anyhow::Result<Option<RawObject>> {
    let folder = chain.last().and_then(|file| file.parent());
    let path = match Url::parse(&inclusion.path) {
        Ok(url) if url.scheme() == "file" => url.to_file_path().ok(),
        Ok(_) if inclusion.location != Some(Location::File) => {
            bail!("a URL is never followed: save the file and include the copy")
        }
        _ if inclusion.location == Some(Location::Url) => bail!("that is not a URL"),
        _ if inclusion.location == Some(Location::Classpath) => None,
        _ => folder.map(|folder| folder.join(&*inclusion.path)),
    };
    let mut files = path.map(with_extensions).unwrap_or_default();
    files.retain(|file| file.is_file());
    if files.is_empty() {
        ensure!(!inclusion.required, "there is no such file");
        return Ok(None);
    }
    let mut merged = RawObject::default();
    for file in files {
        ensure!(
            file.extension().is_none_or(|it| it != "properties"),
            "a .properties file is not read: save its keys in a .conf file"
        );
        merged.append(&mut *load(&file, chain)?);
    }
    Ok(Some(merged))
}

/// In HOCON, a name without a known extension stands for the file of each format. JSON is HOCON
/// too.
fn with_extensions(path: PathBuf) -> Vec<PathBuf> {
    match path.extension().and_then(|extension| extension.to_str()) {
        Some("conf" | "json" | "properties") => vec![path],
        _ => vec![path.with_extension("conf"), path.with_extension("json")],
    }
}

type Visitor<'a> = dyn FnMut(&mut Inclusion) -> anyhow::Result<()> + 'a;

/// Calls `visit` for every `include` in an object, at any depth.
fn visit_object(object: &mut RawObject, visit: &mut Visitor) -> anyhow::Result<()> {
    object.iter_mut().try_for_each(|field| match field {
        ObjectField::Inclusion { inclusion, .. } => visit(inclusion),
        ObjectField::KeyValue { value, .. } => visit_value(value, visit),
        ObjectField::NewlineComment(_) => Ok(()),
    })
}

fn visit_value(value: &mut RawValue, visit: &mut Visitor) -> anyhow::Result<()> {
    match value {
        RawValue::Object(object) => visit_object(object, visit),
        RawValue::Array(items) => items.iter_mut().try_for_each(|it| visit_value(it, visit)),
        RawValue::AddAssign(added) => visit_value(added, visit),
        RawValue::Concat(concat) => {
            let (mut parts, spaces) = concat.clone().into_inner();
            parts.iter_mut().try_for_each(|it| visit_value(it, visit))?;
            *concat = Concat::new(parts, spaces)?;
            Ok(())
        }
        _ => Ok(()),
    }
}

/// Parses one file's text. The error is what follows the file's name in a message.
fn parse(text: &str) -> Result<RawObject, String> {
    // The parser silently drops a key that reaches the end of the text, and closes an open list
    // there. So another key is added, which comes out as the last one only if all before it were
    // complete.
    const LAST_KEY: &str = "\nend-of-file = true\n";
    let last_key = parse_raw(LAST_KEY).ok().and_then(|mut only| only.pop());
    if let Ok(mut object) = parse_raw(&format!("{text}{LAST_KEY}"))
        && object.pop() == last_key
    {
        return Ok(object);
    }
    let error = match parse_raw(text) {
        // No key can follow a file that is wrapped in braces, whose closing brace proves it
        // complete.
        Ok(object) if has_root_braces(text) => return Ok(object),
        Ok(_) => Error::Eof,
        Err(error) => error,
    };
    let line = faulty_line(text, &error).map(|line| format!(", near line {line}"));
    let (line, cause) = (line.unwrap_or_default(), explain(&error));
    Err(format!("{line}: {}", Printable(&cause)))
}

fn parse_raw(text: &str) -> Result<RawObject, Error> {
    HoconParser::new(StrRead::new(text)).parse()
}

fn has_root_braces(text: &str) -> bool {
    let is_content = |line: &&str| !(line.is_empty() || line.starts_with(['#', '/']));
    let first = text.lines().map(str::trim).find(is_content);
    first.is_some_and(|line| line.starts_with('{'))
}

fn explain(error: &Error) -> String {
    match error {
        // The parser gives 0 where it has not kept the character. A key without a value takes the
        // next key as its value, and so ends up here.
        Error::UnexpectedToken {
            found_beginning: 0, ..
        } => "expected a value: give each key one, and put quotes around text with punctuation"
            .into(),
        Error::UnexpectedToken {
            expected,
            found_beginning,
        } => {
            format!(
                "expected {expected}, found `{}`",
                found_beginning.escape_ascii()
            )
        }
        Error::Eof => "the file ends too early: each key needs a value, with every bracket and \
            quote closed"
            .into(),
        other => other.to_string(),
    }
}

/// The parser's errors have no position, so this looks for the fewest lines that fail in the same
/// way.
fn faulty_line(text: &str, error: &Error) -> Option<usize> {
    let fails =
        |end: usize| parse_raw(&text[..end]).is_err_and(|it| it.to_string() == error.to_string());
    let ends = Vec::from_iter(text.match_indices('\n').map(|(end, _)| end + 1));
    fails(text.len()).then(|| 1 + ends.partition_point(|&end| !fails(end)))
}
