//! wgpu panics when a device is lost during a poll, and has no call that returns that as an error.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;
use std::sync::atomic::{AtomicU64, Ordering};

/// What wgpu's message has in it then.
const LOSS: &str = "device is lost";

thread_local! {
    static IS_CATCHING: Cell<bool> = const { Cell::new(false) };
}

/// The panics at a lost device on threads that are not ours. burn polls on threads of its own.
pub static LOSSES_ELSEWHERE: AtomicU64 = AtomicU64::new(0);

/// Runs `work`, and gives the message of its panic, which is not printed. Neither are the panics of
/// other threads at a lost device. All others reach the hook that the process had before.
pub fn catch<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let earlier = panic::take_hook();
        panic::set_hook(Box::new(move |info| match info.payload_as_str() {
            _ if IS_CATCHING.get() => {}
            Some(text) if text.contains(LOSS) => {
                LOSSES_ELSEWHERE.fetch_add(1, Ordering::Relaxed);
            }
            _ => earlier(info),
        }));
    });
    let was_catching = IS_CATCHING.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    IS_CATCHING.set(was_catching);
    result.map_err(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        match text.or_else(|| payload.downcast_ref::<&str>().copied()) {
            Some(text) if text.contains(LOSS) => "device lost".into(),
            text => text.unwrap_or("its library panicked").into(),
        }
    })
}
