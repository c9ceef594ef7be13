//! Tells since when the calling agent has been running, because it may have read its configs only then.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::state::{RunState, SESSION, StateKey};
use crate::env::Env;
use crate::protocol::Call;

/// When the session's transcript was created or, without one, when this function was first called in the session.
/// `None` if the payload names no session.
pub(super) fn of(env: &Env, call: &Call) -> Option<SystemTime> {
    let from_transcript = call.text("transcript_path").and_then(|path| std::fs::metadata(path).ok()?.created().ok());
    from_transcript.or_else(|| first_call(env, call))
}

fn first_call(env: &Env, call: &Call) -> Option<SystemTime> {
    let key = StateKey::of(["first call", call.harness().name(), call.session_id()?]);
    let state = RunState::lock(env).ok()?;
    if let Some(nanoseconds) = state.get(&key).and_then(|text| text.parse().ok()) {
        return Some(UNIX_EPOCH + Duration::from_nanos(nanoseconds));
    }
    let now = env.now();
    state.set(&key, &now.duration_since(UNIX_EPOCH).ok()?.as_nanos().to_string(), SESSION).ok()?;
    Some(now)
}
