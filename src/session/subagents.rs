//! What one log says about another's events: a subagent's session, project and parent call.

use crate::model::event::Origin;
use crate::model::fact::Subagent;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

/// A call that started subagents.
pub struct Spawn {
    pub link: String,
    pub call: String,
    pub depth: usize,
}

#[derive(Default)]
struct Family {
    cwd: Option<String>,
    /// The call and the depth, by link.
    spawns: HashMap<String, (String, usize)>,
}

#[derive(Default)]
pub struct Subagents {
    families: HashMap<String, Family>,
    /// What each subagent gives as its session. In old logs that may be another subagent.
    parents: HashMap<String, String>,
}

impl Subagents {
    pub fn learn(&mut self, origin: &Origin, spawns: impl IntoIterator<Item = Spawn>) {
        let family = self.families.entry(origin.session.clone()).or_default();
        family.spawns.extend(spawns.into_iter().map(|spawn| (spawn.link, (spawn.call, spawn.depth))));
        match &origin.subagent {
            Some(subagent) => _ = self.parents.insert(subagent.id.clone(), origin.session.clone()),
            None if family.cwd.is_none() && !origin.cwd.is_empty() => family.cwd = Some(origin.cwd.clone()),
            None => {}
        }
    }

    /// Whether the session's own log has been read.
    pub fn knows(&self, session: &str) -> bool {
        self.families.get(session).is_some_and(|family| family.cwd.is_some())
    }

    /// The session itself, then each one above it.
    fn ancestry<'a>(&'a self, session: &'a str) -> impl Iterator<Item = &'a str> {
        std::iter::successors(Some(session), |&session| self.parents.get(session).map(String::as_str))
            .take(16)
    }

    pub fn root<'a>(&'a self, session: &'a str) -> &'a str {
        self.ancestry(session).last().unwrap_or(session)
    }

    /// The origin with all that is known of it.
    pub fn complete(&self, origin: &Arc<Origin>) -> Arc<Origin> {
        let Some(subagent) = &origin.subagent else { return origin.clone() };
        let link = subagent.link();
        let spawn =
            self.ancestry(&origin.session).find_map(|session| self.families.get(session)?.spawns.get(link));
        let session = self.root(&origin.session);
        Arc::new(Origin {
            source: origin.source,
            session: session.into(),
            cwd: self
                .families
                .get(session)
                .and_then(|family| family.cwd.as_ref())
                .unwrap_or(&origin.cwd)
                .clone(),
            subagent: Some(Subagent {
                parent_call: subagent.parent_call.clone().or(spawn.map(|(call, _)| call.clone())),
                depth: subagent.depth.or(spawn.map(|&(_, depth)| depth)),
                ..subagent.clone()
            }),
        })
    }

    /// Forgets every other session.
    pub fn keep_only(&mut self, sessions: &HashSet<String>) {
        self.families.retain(|session, _| sessions.contains(session));
        self.parents.retain(|_, session| sessions.contains(session));
    }
}
