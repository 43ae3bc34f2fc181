//! Arguments that are a credential in one program and something else in others.

use std::ops::Range;

use super::logins;
use super::names::Secrecy;
use super::values::{JUDGED_LENGTH, Reach, Values, tail};
use crate::shell::lexer::{Lexer, TokenKind};
use crate::shell::listed;
use Argument::*;

#[derive(Clone, Copy, PartialEq)]
pub enum Argument {
    Password,
    /// Only `-pSECRET`: with a space, the program prompts.
    Attached,
    /// A user, this sign, and the password.
    Login(char),
    /// `name=value`. Anything else is a file.
    Cookie,
}

/// Its names, parted by commas; its flags or operands, where `2` is the second and `$` the last; what they
/// take; and the letters that may stand before a flag's letter, as in `-sku`.
pub struct Program(pub &'static str, &'static str, Argument, &'static str);

const CURL_SWITCHES: &str = "#012346aBfgGiIjJklLnNOpqRsSvZ";

#[rustfmt::skip]
pub static PROGRAMS: &[Program] = &[
    Program("curl,etcdctl", "-u -U -E --user --proxy-user", Login(':'), CURL_SWITCHES),
    Program("curl", "-b", Cookie, CURL_SWITCHES),
    Program("http,https,xh", "-a --auth", Login(':'), "fFjv"),
    Program("bundle config", "$", Login(':'), ""),
    Program("sqlplus,expdp,impdp", "1", Login('/'), ""),
    Program("smbclient,rpcclient", "-U --user", Login('%'), ""),
    Program("lftp", "-u", Login(','), ""),
    Program("mysql,mysqldump,mysqladmin,mariadb,mariadb-dump,7z,7za,rar,unrar", "-p", Attached, "ABNstv"),
    Program("sshpass,mongo,mongosh,mongodump,mongorestore,mongoimport,mongoexport,cqlsh,cypher-shell,psexec,\
        PsExec,certutil,useradd,supabase,login,twine upload,vsce publish,ovsx publish,-keychain", "-p", Password, "v"),
    Program("sqlcmd,bcp,zip,unzip,mosquitto_pub,mosquitto_sub,ipmitool,security import", "-P", Password, "09ejoqr"),
    Program("ldapsearch,ldapadd,ldapmodify,ldapwhoami,add-generic-password,add-internet-password", "-w", Password, "cLvxZ"),
    Program("redis-cli,valkey-cli", "-a", Password, "c"),
    Program("ssh-keygen", "-N -P", Password, "pq"),
    Program("plink,pscp,psftp,putty", "-pw", Password, ""),
    Program("openssl,nuget push,choco push,set-key-partition-list", "-k -K -hmac -pass -passin -passout", Password, ""),
    Program("vercel,flyctl,codecov", "-t", Password, ""),
    Program("signtool,schtasks,cmdkey,xfreerdp", "/p /rp /RP /pass", Password, ""),
    Program("secret set,put-parameter,create-secret,put-secret-value", "-b --body --value --secret-string", Password, ""),
    Program("IDENTIFIED,identified", "BY by", Password, ""),
    Program("ConvertTo-SecureString,walletpassphrase,importprivkey,setapikey,setApiKey,openssl passwd", "1", Password, ""),
    Program("user-secrets set,net user,net.exe user,add_user,change_password,authenticate_user,wpa_passphrase,http-basic.",
        "2", Password, ""),
    Program("alias set,config host add", "4", Password, ""),
    Program("htpasswd -b,htpasswd -nb,htpasswd -cb,htpasswd -Bb,mosquitto_passwd -b,net use", "$", Password, ""),
];

/// Words that run a command that comes later among their arguments.
const RUNNERS: &str =
    "sudo env time timeout nohup exec xargs watch ssh docker podman kubectl oc npx uv mc if then do";
/// A name this long is nobody's folder or package.
const UNMISTAKABLE_LENGTH: usize = 9;
/// A program's arguments may repeat its name this often. The limit keeps the work linear.
const REPEATS: usize = 7;

impl Program {
    /// Adds the credentials among the arguments, if the `name` that stands at `at` runs the program.
    pub fn find(&self, values: &Values, name: &str, at: usize, found: &mut Vec<Range<usize>>) {
        let &Program(_, flags, argument, _) = self;
        // A name such as `htpasswd -b` may run on, and a quoted path closes after `.exe`.
        let is_stem = name.ends_with('.') || name.contains(" -");
        let after = &values.text[at + name.len()..];
        let suffix = &after[..after.bytes().take(JUDGED_LENGTH).position(|byte| byte == b' ').unwrap_or(0)];
        let (rest, is_exe) = (&after[suffix.len()..], listed(".exe", suffix.trim_end_matches(['"', '\''])));
        if !rest.starts_with(' ') || !(suffix.is_empty() || is_exe || is_stem) {
            return;
        }
        let is_run = is_exe || name.len() >= UNMISTAKABLE_LENGTH || starts_command(&values.text[..at]);
        let secrecy = if is_run { Secrecy::Certain } else { Secrecy::Possible };
        let arguments = &rest[..rest.match_indices(name).nth(REPEATS).map_or(rest.len(), |(end, _)| end)];
        let words = Lexer::new(arguments)
            .filter(|token| token.depth == 0 && token.kind != TokenKind::Opener)
            .take_while(|token| !matches!(token.kind, TokenKind::Separator(_) | TokenKind::Comment))
            .map(|token| (values.text.len() - rest.len() + token.span.end, &arguments[token.span]))
            // The options after these are theirs, not those of `sshpass`.
            .take_while(|(_, word)| name != "sshpass" || !listed("ssh autossh scp sftp rsync", word));
        let mut take = |(end, value): (usize, &str)| {
            found.extend(argument.credential(values, end - value.len()..end, secrecy));
        };
        if flags.len() == 1 {
            let words = words.take_while(|(_, word)| !word.contains(['<', '>']));
            let operands =
                words.filter(|(_, word)| !word.starts_with(['-', '/', '\\']) && !word.ends_with(':'));
            let operands: Vec<_> = operands.collect();
            let place = flags.parse().unwrap_or(operands.len().max(1));
            return operands.get(place - 1).into_iter().copied().for_each(take);
        }
        let mut is_awaited = false;
        for (end, word) in words {
            match (std::mem::take(&mut is_awaited), self.attached_value(word)) {
                (true, _) if !word.starts_with('-') => take((end, word)),
                (_, Some("")) => is_awaited = argument != Attached,
                (_, Some(value)) => take((end, value)),
                (_, None) => {}
            }
        }
    }

    /// What follows the flag in this word, if it is one of the program's.
    fn attached_value<'a>(&self, word: &'a str) -> Option<&'a str> {
        let &Program(_, flags, argument, switches) = self;
        let letters = word.strip_prefix('-').map(|word| word.trim_start_matches(|it| switches.contains(it)));
        // A program without switches has long options with one dash, such as `-keyout`.
        let takes_attached = !switches.is_empty() || argument != Password;
        flags.split(' ').find_map(|flag| match flag.as_bytes() {
            [b'-', letter] if takes_attached => letters?.strip_prefix(char::from(*letter)),
            _ => word
                .strip_prefix(flag)
                .and_then(|rest| rest.strip_prefix(['=', ':']).or(rest.is_empty().then_some(""))),
        })
    }
}

/// Whether a name after this text is run. In `mkdir mongo -p x` it is only an argument.
fn starts_command(before: &str) -> bool {
    let command = tail(before).rsplit([';', '|', '&', '(', '\n', '"', '\'']).next().unwrap_or_default();
    command
        .trim_start()
        .split_once(' ')
        .is_none_or(|(first, _)| first.contains('=') || listed(RUNNERS, first))
}

impl Argument {
    fn credential(self, values: &Values, word: Range<usize>, secrecy: Secrecy) -> Option<Range<usize>> {
        let span = values.extent(word.start, Reach::Word, word.end);
        let value = &values.text[span.clone()];
        let ports = value.trim_end_matches("/tcp").trim_end_matches("/udp");
        let is_port = ports.bytes().all(|byte| b"0123456789.:".contains(&byte));
        match self {
            // Oracle's login ends in the address of the database.
            Login('/') => {
                logins::password(values, span.start..span.start + value.split('@').next()?.len(), '/')
            }
            Login(sign) => logins::password(values, span, sign),
            Cookie if !value.contains('=') => None,
            _ if is_port && (ports.contains(':') || ports.len() == 5 && self == Password) => None,
            _ => values.secret(word.start, Reach::Word, secrecy),
        }
    }
}
