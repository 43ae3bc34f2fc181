//! Message text never leaves the read buffer: after every fixture is decoded, no other heap block has held any.
#![allow(unsafe_code)]

#[allow(dead_code)]
#[path = "it/fixtures.rs"]
mod fixtures;
#[path = "it/sqlite_file.rs"]
mod sqlite_file;

use agentwatch::base::time::Time;
use agentwatch::json::Kept;
use agentwatch::logs::{self, READ_BUFFER, Reader};
use agentwatch::session::Demand;
use agentwatch::view::{Style, board};
use agentwatch::watch::{Plan, Selection, States, Watcher, Window, find_sessions, take_inventory};
use fixtures::{Fixture, MARK};
use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

const ARENA_SIZE: usize = 1 << 30;

static mut ARENA: [u8; ARENA_SIZE] = [0; ARENA_SIZE];
static USED: AtomicUsize = AtomicUsize::new(0);
/// The size of the one log line or row that is longer than the read buffer, in the home that is being read.
static LONG_LINE: AtomicUsize = AtomicUsize::new(0);

/// The privacy page names two buffers: the read buffer, and one that holds exactly a longer line or row.
fn is_exempt(layout: Layout) -> bool {
    layout.align() == 1 && [READ_BUFFER, LONG_LINE.load(SeqCst)].contains(&layout.size())
}

/// Never reuses any other block, so that what a freed one held is still there to be found.
struct Hoard;

#[global_allocator]
static HOARD: Hoard = Hoard;

// SAFETY: each block is an aligned part of the arena that no other block has, or the system's own.
unsafe impl GlobalAlloc for Hoard {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if is_exempt(layout) {
            // SAFETY: the caller's promises are passed on.
            return unsafe { System.alloc(layout) };
        }
        let room = layout.size() + layout.align();
        let start = USED.fetch_add(room, SeqCst);
        let block = (&raw mut ARENA).cast::<u8>().wrapping_add(start);
        if start + room > ARENA_SIZE {
            std::ptr::null_mut()
        } else {
            block.wrapping_add(block.align_offset(layout.align()))
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if is_exempt(layout) {
            // SAFETY: a block of this size came from the system.
            unsafe { System.dealloc(block, layout) }
        }
    }
}

/// Whether any block that `work` allocated, freed or live, holds message text.
fn leaks(work: impl FnOnce()) -> bool {
    let start = USED.load(SeqCst);
    work();
    // SAFETY: this is inside the arena, and the threads that wrote to it have ended.
    let blocks = unsafe {
        std::slice::from_raw_parts((&raw const ARENA).cast::<u8>().add(start), USED.load(SeqCst) - start)
    };
    blocks.windows(MARK.len()).any(|window| window == MARK.as_bytes())
}

/// What the feed, `events`, `status` and `doctor` do with a home. Returns how many events it has.
fn read(fixture: &Fixture, raw: bool) -> usize {
    let (now, since) = (Time::now(), Time(0));
    let plan = Plan {
        roots: fixture.roots(),
        window: Window { since: Some(since), ..Window::default() },
        selection: Selection::default(),
        demand: Demand { raw, ..Demand::everything() },
        states: States::All,
        follow: true,
        has_cursor: true,
        ports: false,
        listed_from: None,
        interval: Duration::ZERO,
        stale: now.since(since),
    };
    let mut watcher = Watcher::new(plan, None, now);
    let mut events = Vec::new();
    watcher.step(now, &mut events).unwrap();
    board::text(&watcher.board(now), Style::default(), now);
    watcher.save(now);
    find_sessions(logs::list(&fixture.roots(), since).0, "");
    take_inventory(&fixture.roots(), since);
    events.len()
}

fn long_line(fixture: &Fixture) -> usize {
    let longest =
        |path| std::fs::read(path).unwrap().split_inclusive(|&byte| byte == b'\n').map(<[u8]>::len).max();
    fixture
        .logs()
        .into_iter()
        .filter_map(|(_, path)| longest(path))
        .find(|&length| length > READ_BUFFER)
        .unwrap_or(0)
}

/// A reader that breaks the promise, and frees its copies at once.
fn copy_prompts(fixture: &Fixture) {
    let (file, stat) = logs::open(&fixture.logs()[0].1).unwrap();
    let copied = Reader::default().records(&file, &mut (0..stat.size), true, &mut |record, _| {
        std::hint::black_box(
            record.map(|record| record.get("message").get("content").text().keep(Kept::Command)),
        )
        .ok();
    });
    copied.unwrap();
}

/// Rows on overflow pages, of which one is longer than the read buffer.
fn long_rows_leak() -> bool {
    let folder = std::env::temp_dir().join(format!("agentwatch-heap-{}", std::process::id()));
    let (fixture, mut rows) = (Fixture { name: String::new(), folder }, sqlite_file::Rows::default());
    let session = rows.session("/p");
    for count in [10, 1_000, 50_000, READ_BUFFER / 4] {
        rows.ran(&session, "make", &MARK.repeat(count), 1);
    }
    rows.write(&fixture.home().join(".local/share/opencode/opencode.db"), 4096);
    LONG_LINE.store(rows.longest(), SeqCst);
    let has_leaked = leaks(|| assert!(read(&fixture, true) > 16));
    std::fs::remove_dir_all(&fixture.folder).unwrap();
    has_leaked
}

// One test, because a second would share the heap.
#[test]
fn message_text_is_in_no_heap_block_but_the_read_buffer() {
    let mut events = 0;
    let leaking: Vec<String> = fixtures::all()
        .inspect(|fixture| LONG_LINE.store(long_line(fixture), SeqCst))
        .filter(|fixture| leaks(|| events += read(fixture, false) + read(fixture, true)))
        .map(|fixture| fixture.name)
        .collect();
    assert!(leaking.is_empty(), "message text reached the heap in {leaking:?}");
    assert!(events > 1_000, "only {events} events were read");
    assert!(!long_rows_leak(), "a long row reached the heap");
    let prompts = fixtures::cases().into_iter().find(|case| case.name == "text-only-records").unwrap();
    assert!(leaks(|| copy_prompts(&prompts)), "a copied prompt went unseen");
    assert!(leaks(|| drop(std::hint::black_box(MARK.repeat(READ_BUFFER)))), "a large copy went unseen");
}
