//! Where a file or a command lies, seen from the project.

use crate::base::paths;
use crate::model::fact::Call;
use std::sync::Arc;

/// Relative if it is inside the project, else whole.
pub fn shown<'a>(project: &str, path: &'a str) -> &'a str {
    paths::inside(project, path).unwrap_or(path)
}

/// Where the call runs, unless that is the project.
pub fn workdir<'a>(call: &'a Call, project: &str) -> Option<&'a str> {
    call.workdir.as_deref().filter(|workdir| paths::comparable(workdir) != paths::comparable(project))
}

/// The folder that paths in these calls may be made relative to. If one runs elsewhere, it is empty:
/// there, a relative path would name another file.
pub fn base<'a>(calls: &[Arc<Call>], project: &'a str) -> &'a str {
    if calls.iter().any(|call| workdir(call, project).is_some()) { "" } else { project }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::fact::Action;

    #[test]
    fn a_folder_is_the_same_in_any_spelling() {
        for (project, folder, wanted) in [
            ("/p/api", "/p/api/", None),
            ("/p/api", "/p/api/web", Some("web")),
            ("/p/api", "/p/API/web", Some("/p/API/web")),
            (r"C:\dev\api", "c:/Dev/API/", None),
            (r"C:\dev\api", r"\\?\c:\DEV\api\Web/App", Some("Web/App")),
            (r"C:\dev\api", r"c:\dev\api-old\web", Some(r"c:\dev\api-old\web")),
        ] {
            let call = Call::new(String::new(), String::new(), Action::Other);
            let call = Call { workdir: Some(folder.into()), ..call };
            assert_eq!(workdir(&call, project).map(|folder| shown(project, folder)), wanted);
        }
    }
}
