//! The four kinds of edit that a delta can hold.

#[derive(Debug, Clone, Copy)]
pub(super) enum Operation {
    Added,
    Modified,
    Removed,
    Renamed,
}

impl Operation {
    /// The operation that a level-two heading opens.
    pub fn titled(title: &str) -> Option<Self> {
        match title.to_lowercase().as_str() {
            "added requirements" => Some(Self::Added),
            "modified requirements" => Some(Self::Modified),
            "removed requirements" => Some(Self::Removed),
            "renamed requirements" => Some(Self::Renamed),
            _ => None,
        }
    }
}
