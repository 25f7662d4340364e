/// The version and a digest of the sources. Task results of different builds are never mixed.
pub const BUILD: &str = env!("RESLINK_BUILD");
