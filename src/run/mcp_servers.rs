//! Reads the names of the MCP servers that an agent is configured with. Some agents join a server's name and a tool's
//! with `_` or `-`, and only the configured names tell where such a name splits.

use super::agent_files::with_setting;
use super::context::RunContext;
use crate::edit::Node;
use crate::protocol::Call;

/// Reads no file unless the call is to an MCP tool whose server is unknown. A config that is missing or malformed adds
/// no names, and hooks then match by the servers that they name.
pub(super) fn configured_for(context: &RunContext, call: &Call) -> Vec<String> {
    if call.ambiguous_mcp_name().is_none() {
        return Vec::new();
    }
    let names = |servers: Node| servers.members().map(|(name, _)| name.into_owned()).collect::<Vec<_>>();
    let configs = call.harness().spec().codec.mcp_configs.iter();
    configs
        .filter_map(|&(scope, file, key)| with_setting(context, call, (scope, file), &[key], names))
        .flatten()
        .collect()
}
