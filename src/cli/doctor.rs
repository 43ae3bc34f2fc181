//! `agentwatch doctor`

use super::{Args, options};
use crate::failure::{Exit, print};
use crate::time::Time;
use crate::view::doctor::report;
use crate::watch::take_stock;

pub fn run(args: &Args) -> Exit {
    args.at_most(0)?;

    let since = options::since(args, Time::now())?.unwrap_or(Time::MIN);
    for roots in options::roots(args)?.chunk_by(|a, b| a.agent.name == b.agent.name) {
        let places: Vec<_> =
            roots.iter().map(|root| (root.path.as_path(), root.path.try_exists().unwrap_or(true))).collect();
        print(&report(roots[0].agent.name, &places, take_stock(roots, since)))?;
    }
    Ok(0)
}
