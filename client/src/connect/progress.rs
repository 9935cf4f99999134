//! Says on stderr that a long first index is under way.

use std::io::IsTerminal;

use nexus_api::Progress;

/// Shows the progress of indexing. A terminal gets a counter that is erased at the end. Any other output gets one line,
/// if the wait is long.
#[derive(Default)]
pub(super) struct Meter {
    reports: usize,
}

const CLEAR_LINE: &str = "\r\x1b[K";
const REPORTS_BEFORE_A_LOG_LINE: usize = 4;

impl Meter {
    pub fn show(&mut self, Progress { done, total }: Progress) {
        self.reports += 1;
        if std::io::stderr().is_terminal() {
            eprint!("{CLEAR_LINE}Indexing: {done} of {total} files");
        } else if self.reports == REPORTS_BEFORE_A_LOG_LINE {
            eprintln!("Indexing {total} files…");
        }
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        if self.reports > 0 && std::io::stderr().is_terminal() {
            eprint!("{CLEAR_LINE}");
        }
    }
}
