//! A command as it reads from inside the project: no leading `cd` to it, and its paths relative.

use crate::base::search;
use std::borrow::Cow;

const QUOTES: [char; 2] = ['"', '\''];

pub fn shorten<'a>(command: &'a str, project: &str) -> Cow<'a, str> {
    let separators = if project.starts_with('/') { ['/'; 2] } else { ['/', '\\'] };
    let project = project.trim_end_matches(separators);
    if project.is_empty() || !command.contains(project) {
        return Cow::Borrowed(command);
    }
    let after_cd = || {
        let target =
            command.strip_prefix("cd ")?.trim_start().trim_start_matches(QUOTES).strip_prefix(project)?;
        let rest = target.trim_start_matches(separators).trim_start_matches(QUOTES);
        let rest = rest.trim_start_matches(' ');
        let next = rest.strip_prefix("&&").or(rest.strip_prefix([';', '\n']))?.trim_start();
        (!next.is_empty()).then_some(next)
    };
    let command = after_cd().unwrap_or(command);
    let (mut out, mut copied) = (String::with_capacity(command.len()), 0);
    let moved = first_move(command);
    for (at, _) in command.match_indices(project).take_while(|&(at, _)| at <= moved) {
        let before = command[..at].chars().next_back();
        let starts_word = before.is_none_or(|before| ends_word(before) || "=(".contains(before));
        // Only its own quote ends a path that starts with one.
        let quote = before.filter(|before| QUOTES.contains(before));
        let ends_path = |next: char| quote.map_or(ends_word(next), |quote| next == quote);
        let is_program = command[..at]
            .trim_end_matches(' ')
            .bytes()
            .next_back()
            .is_none_or(|last| b";&|(\n".contains(&last));
        let rest = &command[at + project.len()..];
        let inner = rest.strip_prefix(separators);
        let (dot, kept) = match inner.map(|inner| inner.chars().next()) {
            _ if !starts_word => continue,
            None if !rest.chars().next().is_none_or(ends_path) => continue,
            Some(Some('/')) => continue,
            // Bare, it would read as an option, a home, any folder's files or a program on the PATH.
            Some(Some(first)) if !ends_word(first) && !"-~*".contains(first) && !is_program => {
                ("", &rest[1..])
            }
            _ => (".", rest),
        };
        if at >= copied {
            out.extend([&command[copied..at], dot]);
            copied = command.len() - kept.len();
        }
    }
    Cow::Owned(out + &command[copied..])
}

fn ends_word(character: char) -> bool {
    character.is_whitespace() || "\"'`;&|)<>".contains(character)
}

/// Where the first argument of a program that goes elsewhere starts. Past it, a relative path names another file.
fn first_move(command: &str) -> usize {
    let mut space = 0;
    loop {
        space += search::until(&command.as_bytes()[space..], |byte| byte == b' ');
        if space == command.len() {
            return usize::MAX;
        }
        let before = ["cd", "pushd", "ssh", "docker"]
            .iter()
            .find_map(|program| command[..space].strip_suffix(program));
        if before.is_some_and(|before| {
            before.chars().next_back().is_none_or(|last| ends_word(last) || last == '(')
        }) {
            return space + " \"".len();
        }
        space += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_read_as_from_inside_the_project() {
        for (project, command, wanted) in [
            ("/p/api", "cd /p/api && make", "make"),
            ("/p/my api", "cd \"/p/my api/\" && cat '/p/my api/a' '/p/my api'", "cat 'a' '.'"),
            ("/p/api", "cd /p/api; make", "make"),
            ("/p/api", "cd /p/api\nmake", "make"),
            ("/p/api", "cd /p/api;", "cd .;"),
            ("/p/api", "ls /p/api /p/api/", "ls . ./"),
            ("/p/api", "rm /p/api/~ /p/api/-rf", "rm ./~ ./-rf"),
            ("/p/api", "/p/api/run.sh && rm /p/api/*", "./run.sh && rm ./*"),
            ("/p/api", "cd /p/api/src && rm -r /p/api/build", "cd src && rm -r /p/api/build"),
            (
                "/p/api",
                "diff --a=/p/api/a /p/api-old/a /x/p/api/a h:/p/api/a",
                "diff --a=a /p/api-old/a /x/p/api/a h:/p/api/a",
            ),
            (r"C:\dev\api", r"type C:\dev\api\src\a.rs", r"type src\a.rs"),
            ("/", "ls /etc", "ls /etc"),
        ] {
            assert_eq!(shorten(command, project), wanted);
        }
    }

    #[test]
    fn a_path_that_would_name_another_file_stays() {
        for command in [
            "rm -rf /p/api//etc",
            "rm -rf \"/p/api copy\"",
            r"rm -rf /p/api\ copy/src",
            "cat '/p/api (old)/a'",
            "pushd /tmp && rm -rf /p/api/build",
            "ssh prod cat /p/api/.env",
            "docker run -v /p/api/data:/data img",
            "(cd /tmp; rm -rf /p/api)",
        ] {
            assert_eq!(shorten(command, "/p/api"), command);
        }
    }
}
