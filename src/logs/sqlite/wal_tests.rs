use super::*;

/// A log with a frame for each of these pages. Page 9 ends a commit.
fn log(pages: &[u32]) -> Vec<u8> {
    let words = |words: &[u32]| Vec::from_iter(words.iter().flat_map(|word| word.to_be_bytes()));
    let (summer, content) = (Header([0; HEADER]), [7; 512]);
    let mut bytes = words(&[MAGIC, 0, 512, 0, 5, 6]);
    let mut sum = summer.sum([0, 0], &bytes);
    bytes.extend(words(&sum));
    for &page in pages {
        let start = words(&[page, u32::from(page == 9), 5, 6]);
        sum = summer.sum(summer.sum(sum, &start[..8]), &content);
        bytes.extend([&start[..], &words(&sum), &content].concat());
    }
    bytes
}

#[test]
fn an_uncommitted_tail_is_read_again_only_if_it_was_written_over() {
    let path = std::env::current_exe().unwrap().with_file_name(format!("wal-{}", std::process::id()));
    let tail = log(&[1, 2, 3, 4]);
    // Only a second reading of the tail would notice this.
    let mut spoiled = log(&[1, 2, 3, 4, 9]);
    spoiled[HEADER + 700] ^= 1;
    for (mut later, wanted) in
        [(spoiled, &[1, 2, 3, 4, 9][..]), (log(&[5, 9]), &[5, 9]), (log(&[1, 2, 6, 7, 9]), &[1, 2, 6, 7, 9])]
    {
        std::fs::write(&path, &tail).unwrap();
        let (file, buffer) = (File::open(&path).unwrap(), &mut [0; 1024]);
        let mut wal = Wal::new(Header::read(Some(&file)).unwrap());
        wal.extend(Some(&file), buffer).unwrap();
        assert!(!wal.advance());
        later.extend(tail.iter().skip(later.len()));
        std::fs::write(&path, later).unwrap();
        wal.extend(Some(&file), buffer).unwrap();
        wal.advance();
        let offsets = (56..).step_by(536);
        assert_eq!(wal.pages, wanted.iter().copied().zip(offsets).collect());
    }
    std::fs::remove_file(path).unwrap();
}
