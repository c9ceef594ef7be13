//! Turns the YAML front matter of a skill or a sub-agent into JSON, so that its hooks get the same checks as any others.

use crate::edit::YamlAsJson;

/// `None` unless the file has front matter with a `hooks` key that is valid YAML. Agents repair some invalid YAML,
/// such as a colon in a description, so that is not judged.
pub(super) fn hooks_in(file: &str) -> Option<YamlAsJson> {
    let body = file.trim_start_matches('\u{feff}').strip_prefix("---")?;
    let (start, yaml) = (file.len() - body.len(), &body[..body.find("\n---")?]);
    // Only this key is parsed, up to the next line that is not indented.
    let hooks_start = yaml.find("\nhooks:")? + 1;
    let next_key =
        |(index, _): &(usize, &str)| yaml[hooks_start + index + 1..].starts_with(|c: char| c.is_alphabetic());
    let length =
        yaml[hooks_start..].match_indices('\n').find(next_key).map_or(yaml.len() - hooks_start, |(index, _)| index);
    YamlAsJson::convert(&yaml[hooks_start..hooks_start + length], start + hooks_start)
}
