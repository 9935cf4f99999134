//! Tracks the mounts in and above a work tree, because mounting and unmounting raise no file event.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

/// The `statfs` types of the file systems whose files can change without this kernel seeing it.
const SHARED_FILE_SYSTEMS: [u32; 18] = [
    0x0000_6969, // NFS
    0x0000_517b, // SMB
    0xff53_4d42, // CIFS
    0xfe53_4d42, // SMB 2
    0x0102_1997, // 9p, and so a Windows drive in WSL 2
    0x5346_4846, // WSL 1
    0x6573_5546, // FUSE, and so sshfs and virtiofs
    0x786f_4256, // VirtualBox
    0xbacb_acbc, // VMware
    0x7c7c_6673, // Parallels
    0x00c3_6400, // Ceph
    0x5346_414f, // OpenAFS
    0x6b41_4653, // kAFS
    0x0bd0_0bd0, // Lustre
    0x4750_4653, // GPFS
    0x1983_0326, // BeeGFS
    0x0116_1970, // GFS2
    0x7461_636f, // OCFS2
];

pub(super) struct Mounts {
    table: File,
    /// The mount points in or above the root, each with the id of its mount.
    near: BTreeSet<(PathBuf, String)>,
}

impl Mounts {
    pub fn open(root: &Path) -> io::Result<Self> {
        let mut table = File::open("/proc/self/mountinfo")?;
        Ok(Self { near: read(&mut table, root)?, table })
    }

    /// Whether something was mounted or unmounted in or above `root` since the last call.
    pub fn have_changed(&mut self, root: &Path) -> bool {
        if poll(&mut [PollFd::new(&self.table, PollFlags::PRI)], Some(&Timespec::default())) == Ok(0) {
            return false;
        }
        read(&mut self.table, root).map_or(true, |near| std::mem::replace(&mut self.near, near) != self.near)
    }

    pub fn begins_at(&self, dir: &Path) -> bool {
        self.near.iter().any(|(point, _)| point == dir)
    }
}

pub(super) fn is_shared(dir: &Path) -> bool {
    rustix::fs::statfs(dir).is_ok_and(|stats| SHARED_FILE_SYSTEMS.contains(&(stats.f_type as u32)))
}

fn read(table: &mut File, root: &Path) -> io::Result<BTreeSet<(PathBuf, String)>> {
    let mut bytes = Vec::with_capacity(1 << 14);
    table.rewind().and_then(|()| table.read_to_end(&mut bytes))?;
    let mount = |line: &str| {
        let mut fields = line.split(' ');
        let (id, point) = (fields.next()?, fields.nth(3)?);
        let point = PathBuf::from(point.replace(r"\040", " ").replace(r"\011", "\t").replace(r"\134", r"\"));
        (point.starts_with(root) || root.starts_with(&point)).then(|| (point, id.to_owned()))
    };
    Ok(String::from_utf8_lossy(&bytes).lines().filter_map(mount).collect())
}
