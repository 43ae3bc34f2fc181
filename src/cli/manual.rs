//! The pages of the manual, compiled in.

pub struct Page {
    pub topic: &'static str,
    pub summary: &'static str,
    pub text: &'static str,
}

macro_rules! page {
    ($topic:literal, $summary:literal) => {
        Page { topic: $topic, summary: $summary, text: include_str!(concat!("../manual/", $topic, ".md")) }
    };
}

#[rustfmt::skip]
pub const PAGES: &[Page] = &[
    page!("agents", "where each agent keeps its logs, and what they cannot tell"),
    page!("changes", "upgrading, and what stays the same between releases"),
    page!("cursor", "resuming with --cursor, and the file's format"),
    page!("events", "the events' schema, --redis, and recipes"),
    page!("feed", "the marks and flags, following, limits and exit codes"),
    page!("performance", "measured figures, and how they were measured"),
    page!("privacy", "what is opened, kept and masked, and how to verify it"),
    page!("status", "the states and their evidence, the ? line, doctor, and recipes"),
    page!("summary", "what each session did, its JSON, and recipes"),
    page!("workers", "launch, check and preflight, and the GitHub Action"),
];

pub fn topics() -> Vec<&'static str> {
    PAGES.iter().map(|page| page.topic).collect()
}
