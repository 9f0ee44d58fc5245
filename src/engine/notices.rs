//! What a device has to tell its user while it goes on working.

use std::collections::HashSet;
use std::sync::{Mutex, PoisonError};

type Listener = Box<dyn Fn(&str) + Send + Sync>;

#[derive(Default)]
pub struct Notices(Mutex<Mailbox>);

#[derive(Default)]
struct Mailbox {
    /// Notices wait here until there is a listener, since the first ones come while a device opens.
    waiting: Vec<String>,
    listener: Option<Listener>,
    /// Each is given once, though every task of a search may send it.
    sent: HashSet<String>,
}

impl Notices {
    pub fn send(&self, notice: String) {
        let mailbox = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        match (mailbox.sent.insert(notice.clone()), &mailbox.listener) {
            (false, _) => {}
            (true, Some(listener)) => listener(&notice),
            (true, None) => mailbox.waiting.push(notice),
        }
    }

    pub fn listen(&self, listener: Listener) {
        let mailbox = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        mailbox.waiting.drain(..).for_each(|notice| listener(&notice));
        mailbox.listener = Some(listener);
    }
}

impl std::fmt::Debug for Notices {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Notices").finish_non_exhaustive()
    }
}
