//! What Linux says about a world's daemon.

use std::fs;
use std::path::PathBuf;

use super::World;

impl World {
    pub fn daemon_proc(&self, name: &str) -> PathBuf {
        format!("/proc/{}/{name}", self.daemon_pid()).into()
    }

    /// The event mask of each inotify watch.
    pub fn watches(&self) -> Vec<u32> {
        let descriptors = fs::read_dir(self.daemon_proc("fdinfo")).unwrap();
        let text: String = descriptors.map(|it| fs::read_to_string(it.unwrap().path()).unwrap_or_default()).collect();
        let masks = text.split_whitespace().filter_map(|field| field.strip_prefix("mask:"));
        masks.map(|mask| u32::from_str_radix(mask, 16).unwrap()).collect()
    }

    /// Processor time in hundredths of a second, which a busy machine does not stretch.
    pub fn daemon_ticks(&self) -> u64 {
        let stat = fs::read_to_string(self.daemon_proc("stat")).unwrap();
        stat.split(' ').skip(13).take(2).map(|ticks| ticks.parse::<u64>().unwrap()).sum()
    }
}
