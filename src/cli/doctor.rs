//! `agentwatch doctor`

use super::{Args, options};
use crate::base::failure::Exit;
use crate::base::time::Time;
use crate::view::doctor::report;
use crate::view::print;
use crate::watch::take_inventory;

pub fn run(args: &Args) -> Exit {
    args.at_most(0)?;

    let since = options::since(args, Time::now())?.unwrap_or_default();
    for roots in options::roots(args)?.chunk_by(|a, b| a.layout.agent == b.layout.agent) {
        let places: Vec<_> =
            roots.iter().map(|root| (root.path.as_path(), root.path.try_exists().unwrap_or(true))).collect();
        print(&report(roots[0].layout.agent, &places, take_inventory(roots, since)))?;
    }
    Ok(0)
}
