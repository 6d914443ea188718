//! Having the writers of one name take turns.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};

use tokio::sync::{Mutex as Line, OwnedMutexGuard};

/// Cheap to clone.
#[derive(Clone, Debug, Default)]
pub(crate) struct Turns(Arc<Mutex<HashMap<String, Weak<Line<()>>>>>);

impl Turns {
    pub async fn take(&self, name: &str) -> OwnedMutexGuard<()> {
        let line = {
            let mut lines = self.0.lock().expect("no holder panics");
            lines.retain(|_, line| line.strong_count() > 0);
            let line = lines.get(name).and_then(Weak::upgrade).unwrap_or_default();
            lines.insert(name.to_owned(), Arc::downgrade(&line));
            line
        };
        line.lock_owned().await
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[test]
    fn only_a_writer_of_the_same_name_waits() {
        let turns = Turns::default();
        let first = turns.take("a").now_or_never().unwrap();
        assert!(turns.take("a").now_or_never().is_none() && turns.take("b").now_or_never().is_some());
        drop(first);
        assert!(turns.take("a").now_or_never().is_some());
        assert_eq!(turns.0.lock().unwrap().len(), 1, "names that nobody holds are dropped");
    }
}
