//! A whole terminal, redrawn in place and given back as it was.

use crate::base::failure::Failure;
use crate::base::terminal::{cut_end, harmless};
use crate::sys;
use crate::view::print;

/// The other screen, with no cursor and no wrapping; and back.
const ENTER: &str = "\x1b[?1049h\x1b[?25l\x1b[?7l";
const LEAVE: &str = "\x1b[?7h\x1b[?25h\x1b[?1049l";

pub struct Screen {
    lines: Vec<String>,
    size: Option<(usize, usize)>,
}

impl Screen {
    pub fn enter() -> Result<Screen, Failure> {
        print(ENTER).map(|()| Screen { lines: Vec::new(), size: None })
    }

    /// Writes only the lines that have changed, in one piece, so that nothing flickers.
    pub fn draw(&mut self, mut lines: Vec<String>, remarks: &[String]) -> Result<(), Failure> {
        if sys::pause_if_asked(|| _ = print(LEAVE)) {
            self.lines.clear();
            print(ENTER)?;
        }
        let size = sys::window_size();
        let (width, height) = size.filter(|&(_, height)| height > 0).unwrap_or((usize::MAX, usize::MAX));
        let fit = |text: &str| cut_end(&harmless(text), width).into_owned();
        lines.extend(remarks.iter().map(|remark| fit(remark)));
        if lines.len() > height {
            let more = fit(&format!("and {} more", lines.len() - height + 1));
            lines.splice(height - 1.., [more]);
        }
        let mut frame = String::new();
        if std::mem::replace(&mut self.size, size) != size {
            self.lines.clear();
            frame.push_str("\x1b[2J");
        }
        for row in (0..lines.len().max(self.lines.len())).filter(|&row| lines.get(row) != self.lines.get(row))
        {
            frame += &format!("\x1b[{}H\x1b[K{}", row + 1, lines.get(row).map_or("", String::as_str));
        }
        self.lines = lines;
        print(&frame)
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        _ = print(LEAVE);
    }
}
