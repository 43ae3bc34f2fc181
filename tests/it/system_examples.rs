//! The examples that need jq or Redis.

use crate::examples::{blocks_needing_programs, run};
use crate::live::each_row;
use crate::sandbox::Sandbox;
use crate::system_redis::server;
use crate::workers::install;

#[test]
#[ignore = "needs jq and redis-server; run by make test-system"]
fn the_examples_run() {
    each_row(blocks_needing_programs(true), |block| {
        let sandbox = Sandbox::new();
        let _server = block.contains("redis-cli").then(|| server(&sandbox));
        // The real client, from the rest of the path. A socket outranks any host that an example names.
        install(&sandbox, "redis-cli", r#"PATH=${PATH#*:} exec redis-cli -s "$HOME/../redis.sock" "$@""#);
        run(&sandbox, &block);
    });
}
