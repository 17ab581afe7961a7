//! What a process has used. Only Linux tells; elsewhere these figures are left out.

/// Linux reports times in hundredths of a second on every architecture that pincite runs on.
const TICKS_A_SECOND: f64 = 100.0;

/// The highest resident memory so far, mapped files included, in units of 10^6 bytes.
pub(super) fn peak_megabytes(pid: u32) -> Option<f64> {
    megabytes(pid, "VmHWM")
}

/// A line of the process's status, such as `VmRSS` for its resident memory now.
pub(super) fn megabytes(pid: u32, key: &str) -> Option<f64> {
    let kibibytes: f64 = field(&format!("/proc/{pid}/status"), key)?.split_whitespace().next()?.parse().ok()?;
    Some(kibibytes * 1024.0 / 1e6)
}

/// User and system time of all threads.
pub(super) fn cpu_seconds(pid: u32) -> Option<f64> {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    // The name, in parentheses, may hold spaces.
    let times = stat.rsplit_once(')')?.1.split_whitespace().skip(11).take(2);
    Some(times.map(|ticks| ticks.parse::<f64>().ok()).sum::<Option<f64>>()? / TICKS_A_SECOND)
}

pub(super) fn processor() -> String {
    field("/proc/cpuinfo", "model name").unwrap_or_else(|| std::env::consts::ARCH.into())
}

fn field(file: &str, key: &str) -> Option<String> {
    let text = std::fs::read_to_string(file).ok()?;
    let (_, value) = text.lines().filter_map(|line| line.split_once(':')).find(|(name, _)| name.trim() == key)?;
    Some(value.trim().to_owned())
}
