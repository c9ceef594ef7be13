//! Turns YAML into JSON text, so that it can be read like any other config. hookset never edits YAML.

use serde_json::Value;
use yaml_rust2::Yaml;
use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::scanner::TScalarStyle;

pub(crate) struct YamlAsJson {
    pub json: String,
    /// For each key and value, its offset in `json` and its offset in the file.
    offsets: Vec<(usize, usize)>,
}

/// An open mapping or sequence, and how many keys and values it has so far.
struct Open {
    is_mapping: bool,
    length: usize,
}

impl YamlAsJson {
    /// `start` is the offset of `yaml` in its file. `None` if it is not valid, or has an alias.
    pub(crate) fn convert(yaml: &str, start: usize) -> Option<Self> {
        // The parser counts characters.
        let byte_offsets: Vec<_> = yaml.char_indices().map(|(offset, _)| offset).collect();
        let (mut parser, mut open) = (Parser::new_from_str(yaml), Vec::<Open>::new());
        let mut result = Self { json: String::new(), offsets: Vec::new() };
        loop {
            let (event, marker) = parser.next_token().ok()?;
            let is_key = open.last().is_some_and(|open| open.is_mapping && open.length % 2 == 0);
            let text = match &event {
                Event::StreamEnd => return Some(result),
                Event::Alias(_) => return None,
                Event::MappingEnd | Event::SequenceEnd => {
                    result.json.push(if open.pop()?.is_mapping { '}' } else { ']' });
                    continue;
                }
                Event::MappingStart(..) => "{".to_owned(),
                Event::SequenceStart(..) => "[".to_owned(),
                Event::Scalar(text, TScalarStyle::Plain, ..) if !is_key => plain_scalar(text).to_string(),
                Event::Scalar(text, ..) => Value::from(text.as_str()).to_string(),
                _ => continue,
            };
            if let Some(parent) = open.last_mut() {
                result.json += if parent.length == 0 {
                    ""
                } else if parent.is_mapping && !is_key {
                    ": "
                } else {
                    ", "
                };
                parent.length += 1;
            }
            result.offsets.push((result.json.len(), start + byte_offsets.get(marker.index()).unwrap_or(&yaml.len())));
            result.json += &text;
            if !matches!(event, Event::Scalar(..)) {
                open.push(Open { is_mapping: text == "{", length: 0 });
            }
        }
    }

    /// The offset in the file of the key or value that has this offset of the JSON in it.
    pub(crate) fn offset_in_file(&self, offset: usize) -> usize {
        let index = self.offsets.partition_point(|(start, _)| *start <= offset);
        self.offsets.get(index.saturating_sub(1)).map_or(0, |(_, in_file)| *in_file)
    }
}

fn plain_scalar(text: &str) -> Value {
    match Yaml::from_str(text) {
        Yaml::Integer(number) => number.into(),
        Yaml::Real(number) => number.parse::<f64>().map_or(Value::Null, Value::from),
        Yaml::Boolean(flag) => flag.into(),
        Yaml::Null => Value::Null,
        _ => text.into(),
    }
}
